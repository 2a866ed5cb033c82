module {
  func.func @direct(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x9x9x24xf32>) {
    pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 2, column_tile = 1365, task_bytes = 131072> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x9x9x24xf32>)
    return
  }
  func.func @phases(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.pool2d max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = buffered, lanes = width, width = 8, rows = 5, taps = 4, column_tile = 811, task_bytes = 131072, optimistic = true> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>)
    return
  }
  func.func @steps(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 8, taps = 4, column_tile = 1365, channel_tile = 256, task_bytes = 131072> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @parts(%arg0: memref<1x90x90x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 8, taps = 4, row_tile = 2025, column_tile = 1, channel_tile = 256, task_bytes = 131072> ins(%arg0 : memref<1x90x90x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @depth(%arg0: memref<1x2x5x6x20xf32>, %arg1: memref<1x2x3x4x18xf32>) {
    pool.pool3d avg channels_first kernel = [3, 3, 3] strides = [1, 1, 1] plan = #pool.plan<strategy = buffered, lanes = width, width = 8, rows = 4, column_tile = 1022, task_bytes = 131072> ins(%arg0 : memref<1x2x5x6x20xf32>) outs(%arg1 : memref<1x2x3x4x18xf32>)
    return
  }
  func.func @mirrored(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.pool2d_grad avg channels_first kernel = [5, 5] strides = [1, 1] auto_pad = same_upper divisor = kernel plan = #pool.plan<strategy = buffered, lanes = width, width = 8, rows = 5, column_tile = 814, task_bytes = 131072> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>)
    return
  }
  func.func @search(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    pool.pool2d_grad max channels_last kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 4, column_tile = 1365, task_bytes = 131072> ins(%arg0 : memref<1x9x9x24xf32>) input(%arg1 : memref<1x20x20x24xf32>) outs(%arg2 : memref<1x20x20x24xf32>)
    return
  }
  func.func @scatter(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>, %arg2: memref<1x3x20x40xf32>) {
    pool.pool2d_grad max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scatter, lanes = width, width = 8, row_tile = 819, task_bytes = 131072> ins(%arg0 : memref<1x3x20x40xf32>) input(%arg1 : memref<1x3x20x40xf32>) outs(%arg2 : memref<1x3x20x40xf32>)
    return
  }
  func.func @lp(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    pool.pool2d_grad lp channels_last kernel = [3, 3] strides = [2, 2] p = 3.0 plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 4, column_tile = 1365, task_bytes = 131072> ins(%arg0 : memref<1x9x9x24xf32>) input(%arg1 : memref<1x20x20x24xf32>) outs(%arg2 : memref<1x20x20x24xf32>)
    return
  }
}
