func.func @twice(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.tensor_kind = 0 : i32}, %y: memref<?xf32> {tt.tensor_kind = 1 : i32},
                 %nx: i32, %ny: i32, %nz: i32, %px: i32, %py: i32, %pz: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv"} {
  %in = memref.reinterpret_cast %x to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
  %tile = memref.alloc() : memref<64xf32>
  memref.copy %in, %tile : memref<64xf32, strided<[1]>> to memref<64xf32>
  %a = bufferization.to_tensor %tile restrict writable : memref<64xf32>
  %empty = tensor.empty() : tensor<64xf32>
  %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%a, %a : tensor<64xf32>, tensor<64xf32>) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  %out = memref.reinterpret_cast %y to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
  bufferization.materialize_in_destination %sum in writable %out : (tensor<64xf32>, memref<64xf32, strided<[1]>>) -> ()
  return
}
