!global = memref<64xf32, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>

func.func @square(%x: !global, %y: !global) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %tile = memref.alloc() : !local
  %product = memref.alloc() : !local
  hivm.hir.load ins(%x : !global) outs(%tile : !local)
  hivm.hir.vmul ins(%tile, %tile : !local, !local) outs(%product : !local)
  hivm.hir.store ins(%product : !local) outs(%y : !global)
  return
}
