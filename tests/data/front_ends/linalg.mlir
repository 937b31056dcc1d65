func.func @twice(%a: tensor<64xf32>) -> tensor<64xf32> attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %empty = tensor.empty() : tensor<64xf32>
  %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%a, %a : tensor<64xf32>, tensor<64xf32>) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  return %sum : tensor<64xf32>
}
