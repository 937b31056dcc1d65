extends: c220
defines: {CHAIN: 1}
