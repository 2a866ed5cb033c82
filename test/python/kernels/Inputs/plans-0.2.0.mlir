module {
  func.func @direct(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x9x9x24xf32>) {
    pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, columns = 2, column_tile = 1365, task_bytes = 131072, prefetch = 64, version = 2> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x9x9x24xf32>)
    return
  }
  func.func @phases(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.pool2d max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 5, run = 4, optimistic = true, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>)
    return
  }
  func.func @steps(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 16, taps = 4, column_tile = 1365, channel_tile = 64, task_bytes = 131072, native_fma = true, version = 2> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @parts(%arg0: memref<1x90x90x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 8, taps = 8, column_tile = 1, channel_tile = 32, task_bytes = 131072, part_taps = 2025, version = 2> ins(%arg0 : memref<1x90x90x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @depth(%arg0: memref<1x2x5x6x20xf32>, %arg1: memref<1x2x3x4x18xf32>) {
    pool.pool3d avg channels_first kernel = [3, 3, 3] strides = [1, 1, 1] plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 4, unrolled_depth = true, task_bytes = 131072, native_fma = true, version = 2> ins(%arg0 : memref<1x2x5x6x20xf32>) outs(%arg1 : memref<1x2x3x4x18xf32>)
    return
  }
  func.func @mirrored(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.fused pool2d avg channels_first kernel = [5, 5] strides = [1, 1] pad_begin = [2, 2] pad_end = [2, 2] divisor = 1 plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 5, run = 2, task_bytes = 131072, native_f16 = true, native_fma = true, version = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>) prologue {
    ^bb0(%arg2: f32):
      %cst = arith.constant 4.000000e-02 : f32
      %0 = arith.mulf %arg2, %cst : f32
      pool.yield %0 : f32
    }
    return
  }
  func.func @search(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    %alloc = memref.alloc() : memref<1x9x9x24xi8>
    pool.fused pool2d max channels_last kernel = [3, 3] strides = [2, 2] index_encoding = window indices_only plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 3, unrolled_steps = 5, optimistic = true, column_tile = 1365, task_bytes = 131072, version = 2> ins(%arg1 : memref<1x20x20x24xf32>) outs(%alloc : memref<1x9x9x24xi8>)
    pool.pool2d_grad max channels_last kernel = [3, 3] strides = [2, 2] index_encoding = window plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, unrolled_steps = 5, column_tile = 1365, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x9x9x24xf32>) indices(%alloc : memref<1x9x9x24xi8>) outs(%arg2 : memref<1x20x20x24xf32>)
    memref.dealloc %alloc : memref<1x9x9x24xi8>
    return
  }
  func.func @scatter(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>, %arg2: memref<1x3x20x40xf32>) {
    %alloc = memref.alloc() : memref<1x3x20x40xi32>
    pool.fused pool2d max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper indices_only plan = #pool.plan<strategy = registers, lanes = width, width = 16, unroll = 4, rows = 5, run = 4, optimistic = true, row_tile = 10, task_bytes = 131072, version = 2> ins(%arg1 : memref<1x3x20x40xf32>) outs(%alloc : memref<1x3x20x40xi32>)
    pool.pool2d_grad max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scatter, lanes = width, width = 16, unrolled_steps = 2, merged = true, row_tile = 10, task_bytes = 131072, version = 2> {pool.searched} ins(%arg0 : memref<1x3x20x40xf32>) indices(%alloc : memref<1x3x20x40xi32>) outs(%arg2 : memref<1x3x20x40xf32>)
    memref.dealloc %alloc : memref<1x3x20x40xi32>
    return
  }
  func.func @lp(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    %alloc = memref.alloc() : memref<1x9x9x24xf32>
    pool.fused pool2d lp channels_last kernel = [3, 3] strides = [2, 2] p = 3.0 plan = #pool.plan<strategy = buffered, lanes = channels, width = 16, rows = 3, unrolled_steps = 5, column_tile = 909, channel_tile = 24, task_bytes = 131072, native_f16 = true, native_fma = true, version = 2> ins(%arg1 : memref<1x20x20x24xf32>) outs(%alloc : memref<1x9x9x24xf32>) epilogue(%arg0 : memref<1x9x9x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %0 = arith.mulf %arg3, %arg3 : f32
      %1 = arith.divf %arg4, %0 : f32
      %2 = arith.cmpf oeq, %arg3, %cst : f32
      %3 = arith.select %2, %cst, %1 : f32
      pool.yield %3 : f32
    }
    pool.fused pool2d_grad avg channels_last kernel = [3, 3] strides = [2, 2] divisor = 1 plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, unrolled_steps = 5, column_tile = 1365, task_bytes = 131072, native_f16 = true, native_fma = true, version = 2> ins(%alloc : memref<1x9x9x24xf32>) outs(%arg2 : memref<1x20x20x24xf32>) epilogue(%arg1 : memref<1x20x20x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %0 = math.absf %arg4 : f32
      %1 = arith.mulf %0, %0 : f32
      %2 = math.copysign %1, %arg4 : f32
      %3 = arith.mulf %arg3, %2 : f32
      %4 = arith.cmpf oeq, %arg4, %cst : f32
      %5 = arith.select %4, %cst, %3 : f32
      pool.yield %5 : f32
    }
    memref.dealloc %alloc : memref<1x9x9x24xf32>
    return
  }
  func.func @scan(%arg0: memref<1x50x50x20xf32>, %arg1: memref<1x50x50x20xf32>) {
    pool.pool2d avg channels_last kernel = [41, 41] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scan, lanes = channels, width = 16, row_tile = 25, column_tile = 288, channel_tile = 8, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x50x50x20xf32>) outs(%arg1 : memref<1x50x50x20xf32>)
    return
  }
  func.func @sparse(%arg0: memref<1x1x90x101xf32>, %arg1: memref<1x1x31x4xf32>) {
    pool.pool2d max channels_first kernel = [60, 41] strides = [1, 20] plan = #pool.plan<strategy = scan, lanes = taps, width = 16, line = sparse, row_tile = 480, column_tile = 108, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x1x90x101xf32>) outs(%arg1 : memref<1x1x31x4xf32>)
    return
  }
  func.func @planes(%arg0: memref<1x40x4x4xf32>, %arg1: memref<1x40x4x4xf32>) {
    pool.pool2d max channels_first kernel = [5, 5] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 4, run = 2, optimistic = true, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x40x4x4xf32>) outs(%arg1 : memref<1x40x4x4xf32>)
    return
  }
  func.func @versions(%arg0: memref<2x20x?x?xf32>, %arg1: memref<2x20x?x?xf32>) {
    %c2 = arith.constant 2 : index
    %dim = memref.dim %arg0, %c2 : memref<2x20x?x?xf32>
    %c3 = arith.constant 3 : index
    %dim_0 = memref.dim %arg0, %c3 : memref<2x20x?x?xf32>
    %c2_1 = arith.constant 2 : index
    %dim_2 = memref.dim %arg1, %c2_1 : memref<2x20x?x?xf32>
    %c3_3 = arith.constant 3 : index
    %dim_4 = memref.dim %arg1, %c3_3 : memref<2x20x?x?xf32>
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi slt, %c0, %dim : index
    %c1073741825 = arith.constant 1073741825 : index
    %1 = arith.cmpi slt, %dim, %c1073741825 : index
    %2 = arith.andi %0, %1 : i1
    cf.assert %2, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c0_5 = arith.constant 0 : index
    %3 = arith.cmpi slt, %c0_5, %dim_0 : index
    %c1073741825_6 = arith.constant 1073741825 : index
    %4 = arith.cmpi slt, %dim_0, %c1073741825_6 : index
    %5 = arith.andi %3, %4 : i1
    cf.assert %5, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c40_i64 = arith.constant 40 : i64
    %cst = arith.constant 4.000000e+01 : f32
    %6 = arith.index_cast %dim : index to i64
    %7 = arith.muli %6, %c40_i64 : i64
    %8 = arith.sitofp %6 : i64 to f32
    %9 = arith.mulf %8, %cst : f32
    %10 = arith.index_cast %dim_0 : index to i64
    %11 = arith.muli %10, %7 : i64
    %12 = arith.sitofp %10 : i64 to f32
    %13 = arith.mulf %12, %9 : f32
    %cst_7 = arith.constant 4.61168602E+18 : f32
    %14 = arith.cmpf ule, %13, %cst_7 : f32
    %c281474976710656_i64 = arith.constant 281474976710656 : i64
    %15 = arith.cmpi sle, %11, %c281474976710656_i64 : i64
    %16 = arith.andi %14, %15 : i1
    cf.assert %16, "pool.pool2d expected at most 2^48 elements"
    %c0_8 = arith.constant 0 : index
    %17 = arith.cmpi slt, %c0_8, %dim_2 : index
    %c1073741825_9 = arith.constant 1073741825 : index
    %18 = arith.cmpi slt, %dim_2, %c1073741825_9 : index
    %19 = arith.andi %17, %18 : i1
    cf.assert %19, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c0_10 = arith.constant 0 : index
    %20 = arith.cmpi slt, %c0_10, %dim_4 : index
    %c1073741825_11 = arith.constant 1073741825 : index
    %21 = arith.cmpi slt, %dim_4, %c1073741825_11 : index
    %22 = arith.andi %20, %21 : i1
    cf.assert %22, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c40_i64_12 = arith.constant 40 : i64
    %cst_13 = arith.constant 4.000000e+01 : f32
    %23 = arith.index_cast %dim_2 : index to i64
    %24 = arith.muli %23, %c40_i64_12 : i64
    %25 = arith.sitofp %23 : i64 to f32
    %26 = arith.mulf %25, %cst_13 : f32
    %27 = arith.index_cast %dim_4 : index to i64
    %28 = arith.muli %27, %24 : i64
    %29 = arith.sitofp %27 : i64 to f32
    %30 = arith.mulf %29, %26 : f32
    %cst_14 = arith.constant 4.61168602E+18 : f32
    %31 = arith.cmpf ule, %30, %cst_14 : f32
    %c281474976710656_i64_15 = arith.constant 281474976710656 : i64
    %32 = arith.cmpi sle, %28, %c281474976710656_i64_15 : i64
    %33 = arith.andi %31, %32 : i1
    cf.assert %33, "pool.pool2d expected at most 2^48 elements"
    %34 = affine.apply affine_map<(d0) -> ((d0 - 3) floordiv 2)>(%dim)
    %35 = affine.apply affine_map<(d0) -> (d0 + 1)>(%34)
    %36 = arith.cmpi eq, %dim_2, %35 : index
    cf.assert %36, "pool.pool2d expected the pooled size that its window gives on spatial axis 0"
    %37 = affine.apply affine_map<(d0) -> ((d0 - 3) floordiv 2)>(%dim_0)
    %38 = affine.apply affine_map<(d0) -> (d0 + 1)>(%37)
    %39 = arith.cmpi eq, %dim_4, %38 : index
    cf.assert %39, "pool.pool2d expected the pooled size that its window gives on spatial axis 1"
    %c2_16 = arith.constant 2 : index
    %dim_17 = memref.dim %arg0, %c2_16 : memref<2x20x?x?xf32>
    %c3_18 = arith.constant 3 : index
    %dim_19 = memref.dim %arg0, %c3_18 : memref<2x20x?x?xf32>
    %c2_20 = arith.constant 2 : index
    %dim_21 = memref.dim %arg1, %c2_20 : memref<2x20x?x?xf32>
    %c3_22 = arith.constant 3 : index
    %dim_23 = memref.dim %arg1, %c3_22 : memref<2x20x?x?xf32>
    %c21 = arith.constant 21 : index
    %40 = arith.cmpi slt, %dim_19, %c21 : index
    %41 = arith.muli %dim_17, %dim_19 : index
    %42 = arith.muli %dim_21, %dim_23 : index
    %43 = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%41, %42)
    %c1037 = arith.constant 1037 : index
    %44 = arith.cmpi slt, %43, %c1037 : index
    %45 = arith.andi %40, %44 : i1
    scf.if %45 {
      pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = window, lanes = channels, width = 8, planes = 8, unrolled_steps = 5, column_tile = 4096, channel_tile = 256, task_bytes = 131072, version = 2> {pool.checked} ins(%arg0 : memref<2x20x?x?xf32>) outs(%arg1 : memref<2x20x?x?xf32>)
    } else {
      pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = buffered, lanes = width, width = 16, rows = 4, unrolled_steps = 5, joint_rows = true, column_tile = 511, task_bytes = 131072, prefetch = 2048, version = 2> {pool.checked} ins(%arg0 : memref<2x20x?x?xf32>) outs(%arg1 : memref<2x20x?x?xf32>)
    }
    return
  }
  func.func @reflect(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x11x21xf32>) {
    pool.pool2d avg channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = reflect plan = #pool.plan<strategy = registers, lanes = width, width = 8, rows = 3, peeled = true, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x11x21xf32>)
    return
  }
  func.func @symmetric(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x11x11x24xf32>) {
    pool.pool2d lp channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = symmetric plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 3, columns = 3, column_tile = 1365, task_bytes = 131072, masked = true, native_fma = true, version = 2> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x11x11x24xf32>)
    return
  }
  func.func @edge(%arg0: memref<1x11x11x24xf32>, %arg1: memref<1x20x20x24xf32>) {
    pool.pool2d_grad avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = edge plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, unrolled_steps = 5, column_tile = 1365, task_bytes = 131072, native_fma = true, version = 2> ins(%arg0 : memref<1x11x11x24xf32>) outs(%arg1 : memref<1x20x20x24xf32>)
    return
  }
  func.func @wrap(%arg0: memref<1x3x11x21xf32>, %arg1: memref<1x3x20x40xf32>, %arg2: memref<1x3x20x40xf32>) {
    %alloc = memref.alloc() : memref<1x3x11x21xi8>
    pool.fused pool2d min channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = wrap index_encoding = window indices_only plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 3, optimistic = true, task_bytes = 131072, version = 2> ins(%arg1 : memref<1x3x20x40xf32>) outs(%alloc : memref<1x3x11x21xi8>)
    pool.pool2d_grad min channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = wrap index_encoding = window plan = #pool.plan<strategy = direct, lanes = width, width = 16, rows = 2, unrolled_steps = 5, column_tile = 32768, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x11x21xf32>) indices(%alloc : memref<1x3x11x21xi8>) outs(%arg2 : memref<1x3x20x40xf32>)
    memref.dealloc %alloc : memref<1x3x11x21xi8>
    return
  }
  func.func @constant(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x11x21xf32>) {
    pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = constant pad_value = 0.5 plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 11, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x11x21xf32>)
    return
  }
  func.func @constant_code(%arg0: memref<1x3x20x40xi8>, %arg1: memref<1x3x11x21xi8>) {
    pool.pool2d avg channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] pad_mode = constant pad_value = -7 plan = #pool.plan<strategy = registers, lanes = width, width = 32, rows = 11, task_bytes = 131072, native_fma = true, version = 2> ins(%arg0 : memref<1x3x20x40xi8>) outs(%arg1 : memref<1x3x11x21xi8>)
    return
  }
  func.func @gaps(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x11x11x24xf32>) {
    pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] nan = ignore min_count = 5 plan = #pool.plan<strategy = direct, lanes = channels, width = 8, unrolled_steps = 5, peeled = true, column_tile = 1365, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x11x11x24xf32>)
    return
  }
  func.func @gaps_grad(%arg0: memref<1x11x11x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    %alloc = memref.alloc() : memref<1x11x11x24xf32>
    pool.fused pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] divisor = 1 nan = ignore min_count = 5 plan = #pool.plan<strategy = buffered, lanes = channels, width = 16, unrolled_steps = 5, peeled = true, column_tile = 1364, channel_tile = 24, task_bytes = 131072, native_f16 = true, native_fma = true, version = 2> ins(%arg1 : memref<1x20x20x24xf32>) outs(%alloc : memref<1x11x11x24xf32>) prologue {
    ^bb0(%arg3: f32):
      %cst = arith.constant 1.000000e+00 : f32
      %0 = arith.cmpf uno, %arg3, %arg3 : f32
      %1 = arith.select %0, %arg3, %cst : f32
      pool.yield %1 : f32
    } epilogue(%arg0 : memref<1x11x11x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %0 = arith.cmpf uno, %arg3, %arg3 : f32
      %1 = arith.divf %arg4, %arg3 : f32
      %2 = arith.select %0, %cst, %1 : f32
      pool.yield %2 : f32
    }
    pool.fused pool2d_grad avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] divisor = 1 plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, unrolled_steps = 5, column_tile = 1365, task_bytes = 131072, native_f16 = true, native_fma = true, version = 2> ins(%alloc : memref<1x11x11x24xf32>) outs(%arg2 : memref<1x20x20x24xf32>) epilogue(%arg1 : memref<1x20x20x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %0 = arith.cmpf uno, %arg4, %arg4 : f32
      %1 = arith.select %0, %cst, %arg3 : f32
      pool.yield %1 : f32
    }
    memref.dealloc %alloc : memref<1x11x11x24xf32>
    return
  }
  func.func @mask(%arg0: memref<1x3x20x40xi1>, %arg1: memref<1x3x11x21xi1>) {
    pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] plan = #pool.plan<strategy = registers, lanes = width, width = 64, rows = 11, run = 2, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x20x40xi1>) outs(%arg1 : memref<1x3x11x21xi1>)
    return
  }
  func.func @longs(%arg0: memref<1x20x20x24xi64>, %arg1: memref<1x11x11x24xi64>) {
    pool.pool2d min channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, columns = 3, column_tile = 1365, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x20x20x24xi64>) outs(%arg1 : memref<1x11x11x24xi64>)
    return
  }
  func.func @count(%arg0: memref<1x20x20x24xi1>, %arg1: memref<1x11x11x24xi8>) {
    pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] divisor = 1 plan = #pool.plan<strategy = window, lanes = channels, width = 16, unroll = 2, unrolled_steps = 5, column_tile = 1365, channel_tile = 512, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x20x20x24xi1>) outs(%arg1 : memref<1x11x11x24xi8>)
    return
  }
  func.func @wide_sum(%arg0: memref<1x20x20x24xi32>, %arg1: memref<1x11x11x24xi64>) {
    pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] divisor = 1 plan = #pool.plan<strategy = direct, lanes = channels, width = 4, rows = 3, unrolled_steps = 5, peeled = true, column_tile = 1365, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x20x20x24xi32>) outs(%arg1 : memref<1x11x11x24xi64>)
    return
  }
  func.func @halves(%arg0: memref<1x20x20x24xf16>, %arg1: memref<1x11x11x24xf16>) {
    pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 6, columns = 3, column_tile = 1365, task_bytes = 131072, native_max = true, native_f16 = true, native_f16_max = true, version = 2> ins(%arg0 : memref<1x20x20x24xf16>) outs(%arg1 : memref<1x11x11x24xf16>)
    return
  }
  func.func @brain_floats(%arg0: memref<1x20x20x24xbf16>, %arg1: memref<1x11x11x24xbf16>) {
    pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 4, rows = 6, unrolled_steps = 3, column_tile = 1365, task_bytes = 131072, native_max = true, native_fma = true, native_bf16 = true, version = 2> ins(%arg0 : memref<1x20x20x24xbf16>) outs(%arg1 : memref<1x11x11x24xbf16>)
    return
  }
  func.func @joint(%arg0: memref<1x2x30x90xf32>, %arg1: memref<1x2x30x90xf32>) {
    pool.pool2d max channels_first kernel = [5, 5] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = buffered, lanes = width, width = 8, rows = 3, unrolled_steps = 2, joint_rows = true, phases = 2, optimistic = true, column_tile = 45, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x2x30x90xf32>) outs(%arg1 : memref<1x2x30x90xf32>)
    return
  }
  func.func @line(%arg0: memref<1x45x45x8xf32>, %arg1: memref<1x45x45x8xf32>) {
    pool.pool2d max channels_last kernel = [41, 41] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scan, lanes = channels, width = 8, line = first, row_tile = 328, column_tile = 159, channel_tile = 8, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x45x45x8xf32>) outs(%arg1 : memref<1x45x45x8xf32>)
    return
  }
  func.func @streams(%arg0: memref<1x8x40x32xf32>, %arg1: memref<1x4x20x32xf32>) {
    pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 16, unrolled_steps = 5, optimistic = true, column_tile = 1024, task_bytes = 131072, streaming = true, version = 2> ins(%arg0 : memref<1x8x40x32xf32>) outs(%arg1 : memref<1x4x20x32xf32>)
    return
  }
  func.func @widened(%arg0: memref<1x11x11x24xf16>, %arg1: memref<1x20x20x24xf16>, %arg2: memref<1x20x20x24xf16>) {
    %alloc = memref.alloc() : memref<1x11x11x24xi8>
    pool.fused pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] index_encoding = window indices_only plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 3, unrolled_steps = 5, optimistic = true, widened = true, column_tile = 1365, task_bytes = 131072, native_f16 = true, version = 2> ins(%arg1 : memref<1x20x20x24xf16>) outs(%alloc : memref<1x11x11x24xi8>)
    pool.pool2d_grad max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] index_encoding = window plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 2, columns = 2, column_tile = 1365, task_bytes = 131072, native_f16 = true, version = 2> ins(%arg0 : memref<1x11x11x24xf16>) indices(%alloc : memref<1x11x11x24xi8>) outs(%arg2 : memref<1x20x20x24xf16>)
    memref.dealloc %alloc : memref<1x11x11x24xi8>
    return
  }
  func.func @scalar(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x11x21xf32>) {
    pool.pool2d avg channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [2, 1] pad_end = [1, 2] plan = #pool.plan<strategy = scalar, lanes = channels, task_bytes = 131072, version = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x11x21xf32>)
    return
  }
}
