kernels:
  mm:
    sources: ["mm/*.cpp", "!mm/draft*.cpp"]
    type: aiv_only
    vec: {defines: [VEC]}
    when: [{files: [mm.cpp], flags: [-include, common/forced.h]}]
    variants: {size: {small: {}, big: {defines: {BIG: null}}}}
