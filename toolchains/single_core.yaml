# Families whose AI core holds both the cube and the vector unit.
extends: cce
types:
  aicore: {cores: [aicore], ratio: [1, 0], meta: 1, magic: RT_DEV_BINARY_MAGIC_ELF, core_type: AiCore}
  vectorcore: aicore
  aiv_only: aicore
  aic_only: aicore
  mix_aiv_1_0: null
  mix_aic_1_0: null
  mix_aiv_hard_sync: null
  mix_aic_hard_sync: null
  mix_aic_1_1: null
  mix_aic_1_2: null
