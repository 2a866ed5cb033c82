module {
  func.func @direct(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x9x9x24xf32>) {
    pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 2, column_tile = 1365, task_bytes = 131072, unrolled_steps = 5> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x9x9x24xf32>)
    return
  }
  func.func @phases(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.pool2d max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 10, task_bytes = 131072, optimistic = true, unrolled_steps = 1, run = 4> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>)
    return
  }
  func.func @steps(%arg0: memref<1x20x20x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 16, unroll = 2, taps = 4, column_tile = 1365, channel_tile = 512, task_bytes = 131072, unrolled_steps = 1> ins(%arg0 : memref<1x20x20x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @parts(%arg0: memref<1x90x90x24xf32>, %arg1: memref<1x1x1x24xf32>) {
    pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = window, lanes = channels, width = 16, unroll = 2, taps = 4, column_tile = 1, channel_tile = 512, task_bytes = 131072, part_taps = 2025, unrolled_steps = 1> ins(%arg0 : memref<1x90x90x24xf32>) outs(%arg1 : memref<1x1x1x24xf32>)
    return
  }
  func.func @depth(%arg0: memref<1x2x5x6x20xf32>, %arg1: memref<1x2x3x4x18xf32>) {
    pool.pool3d avg channels_first kernel = [3, 3, 3] strides = [1, 1, 1] plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 4, task_bytes = 131072, unrolled_steps = 1, unrolled_depth = true> ins(%arg0 : memref<1x2x5x6x20xf32>) outs(%arg1 : memref<1x2x3x4x18xf32>)
    return
  }
  func.func @mirrored(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>) {
    pool.pool2d avg channels_first kernel = [5, 5] strides = [1, 1] pad_begin = [2, 2] pad_end = [2, 2] divisor = kernel plan = #pool.plan<strategy = registers, lanes = width, width = 16, rows = 5, task_bytes = 131072, unrolled_steps = 1, run = 2> ins(%arg0 : memref<1x3x20x40xf32>) outs(%arg1 : memref<1x3x20x40xf32>)
    return
  }
  func.func @search(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    %alloc = memref.alloc() : memref<1x9x9x24xi8>
    pool.fused pool2d max channels_last kernel = [3, 3] strides = [2, 2] index_encoding = window indices_only plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 2, column_tile = 1365, task_bytes = 131072, optimistic = true, unrolled_steps = 5> ins(%arg1 : memref<1x20x20x24xf32>) outs(%alloc : memref<1x9x9x24xi8>)
    pool.pool2d_grad max channels_last kernel = [3, 3] strides = [2, 2] index_encoding = window plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, column_tile = 1365, task_bytes = 131072, unrolled_steps = 5> ins(%arg0 : memref<1x9x9x24xf32>) indices(%alloc : memref<1x9x9x24xi8>) outs(%arg2 : memref<1x20x20x24xf32>)
    memref.dealloc %alloc : memref<1x9x9x24xi8>
    return
  }
  func.func @scatter(%arg0: memref<1x3x20x40xf32>, %arg1: memref<1x3x20x40xf32>, %arg2: memref<1x3x20x40xf32>) {
    %alloc = memref.alloc() : memref<1x3x20x40xi32>
    pool.fused pool2d max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper indices_only plan = #pool.plan<strategy = scan, lanes = width, width = 16, row_tile = 128, column_tile = 2040, task_bytes = 131072, unrolled_steps = 2> ins(%arg1 : memref<1x3x20x40xf32>) outs(%alloc : memref<1x3x20x40xi32>)
    pool.pool2d_grad max channels_first kernel = [9, 9] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scatter, lanes = width, width = 16, row_tile = 1638, task_bytes = 131072, unrolled_steps = 2> {pool.searched} ins(%arg0 : memref<1x3x20x40xf32>) indices(%alloc : memref<1x3x20x40xi32>) outs(%arg2 : memref<1x3x20x40xf32>)
    memref.dealloc %alloc : memref<1x3x20x40xi32>
    return
  }
  func.func @lp(%arg0: memref<1x9x9x24xf32>, %arg1: memref<1x20x20x24xf32>, %arg2: memref<1x20x20x24xf32>) {
    %alloc = memref.alloc() : memref<1x9x9x24xf32>
    pool.fused pool2d lp channels_last kernel = [3, 3] strides = [2, 2] p = 3.0 plan = #pool.plan<strategy = direct, lanes = channels, width = 32, rows = 2, column_tile = 1365, task_bytes = 131072, native_f16 = true, unrolled_steps = 5, masked = true> ins(%arg1 : memref<1x20x20x24xf32>) outs(%alloc : memref<1x9x9x24xf32>) epilogue(%arg0 : memref<1x9x9x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %0 = arith.mulf %arg3, %arg3 : f32
      %1 = arith.divf %arg4, %0 : f32
      %2 = arith.cmpf oeq, %arg3, %cst : f32
      %3 = arith.select %2, %cst, %1 : f32
      pool.yield %3 : f32
    }
    pool.fused pool2d_grad avg channels_last kernel = [3, 3] strides = [2, 2] divisor = 1 plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 4, column_tile = 1365, task_bytes = 131072, native_f16 = true, unrolled_steps = 5> ins(%alloc : memref<1x9x9x24xf32>) outs(%arg2 : memref<1x20x20x24xf32>) epilogue(%arg1 : memref<1x20x20x24xf32> at affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>) {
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
    pool.pool2d avg channels_last kernel = [41, 41] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = scan, lanes = channels, width = 16, row_tile = 328, column_tile = 124, channel_tile = 20, task_bytes = 131072, unrolled_steps = 1> ins(%arg0 : memref<1x50x50x20xf32>) outs(%arg1 : memref<1x50x50x20xf32>)
    return
  }
  func.func @sparse(%arg0: memref<1x1x90x101xf32>, %arg1: memref<1x1x31x4xf32>) {
    pool.pool2d max channels_first kernel = [60, 41] strides = [1, 20] plan = #pool.plan<strategy = scan, lanes = taps, width = 16, row_tile = 480, column_tile = 108, task_bytes = 131072, unrolled_steps = 1, sparse = true> ins(%arg0 : memref<1x1x90x101xf32>) outs(%arg1 : memref<1x1x31x4xf32>)
    return
  }
  func.func @planes(%arg0: memref<1x40x4x4xf32>, %arg1: memref<1x40x4x4xf32>) {
    pool.pool2d max channels_first kernel = [5, 5] strides = [1, 1] auto_pad = same_upper plan = #pool.plan<strategy = buffered, lanes = channels, width = 16, rows = 4, columns = 4, column_tile = 60, channel_tile = 16, task_bytes = 131072, optimistic = true, unrolled_steps = 1, planes = 16> ins(%arg0 : memref<1x40x4x4xf32>) outs(%arg1 : memref<1x40x4x4xf32>)
    return
  }
  func.func @versions(%arg0: memref<?x20x?x?xf32>, %arg1: memref<?x20x?x?xf32>) {
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x20x?x?xf32>
    %c2 = arith.constant 2 : index
    %dim_0 = memref.dim %arg0, %c2 : memref<?x20x?x?xf32>
    %c3 = arith.constant 3 : index
    %dim_1 = memref.dim %arg0, %c3 : memref<?x20x?x?xf32>
    %c0_2 = arith.constant 0 : index
    %dim_3 = memref.dim %arg1, %c0_2 : memref<?x20x?x?xf32>
    %c2_4 = arith.constant 2 : index
    %dim_5 = memref.dim %arg1, %c2_4 : memref<?x20x?x?xf32>
    %c3_6 = arith.constant 3 : index
    %dim_7 = memref.dim %arg1, %c3_6 : memref<?x20x?x?xf32>
    %c-1 = arith.constant -1 : index
    %0 = arith.cmpi slt, %c-1, %dim : index
    cf.assert %0, "pool.pool2d expected sizes that are not negative"
    %c0_8 = arith.constant 0 : index
    %1 = arith.cmpi slt, %c0_8, %dim_0 : index
    %c1073741825 = arith.constant 1073741825 : index
    %2 = arith.cmpi slt, %dim_0, %c1073741825 : index
    %3 = arith.andi %1, %2 : i1
    cf.assert %3, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c0_9 = arith.constant 0 : index
    %4 = arith.cmpi slt, %c0_9, %dim_1 : index
    %c1073741825_10 = arith.constant 1073741825 : index
    %5 = arith.cmpi slt, %dim_1, %c1073741825_10 : index
    %6 = arith.andi %4, %5 : i1
    cf.assert %6, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %7 = arith.index_cast %dim : index to i64
    %8 = arith.sitofp %7 : i64 to f64
    %cst = arith.constant 2.000000e+01 : f64
    %9 = arith.mulf %8, %cst : f64
    %10 = arith.index_cast %dim_0 : index to i64
    %11 = arith.sitofp %10 : i64 to f64
    %12 = arith.mulf %9, %11 : f64
    %13 = arith.index_cast %dim_1 : index to i64
    %14 = arith.sitofp %13 : i64 to f64
    %15 = arith.mulf %12, %14 : f64
    %cst_11 = arith.constant 0x42F0000000000000 : f64
    %16 = arith.cmpf ole, %15, %cst_11 : f64
    cf.assert %16, "pool.pool2d expected at most 2^48 elements"
    %c-1_12 = arith.constant -1 : index
    %17 = arith.cmpi slt, %c-1_12, %dim_3 : index
    cf.assert %17, "pool.pool2d expected sizes that are not negative"
    %c0_13 = arith.constant 0 : index
    %18 = arith.cmpi slt, %c0_13, %dim_5 : index
    %c1073741825_14 = arith.constant 1073741825 : index
    %19 = arith.cmpi slt, %dim_5, %c1073741825_14 : index
    %20 = arith.andi %18, %19 : i1
    cf.assert %20, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %c0_15 = arith.constant 0 : index
    %21 = arith.cmpi slt, %c0_15, %dim_7 : index
    %c1073741825_16 = arith.constant 1073741825 : index
    %22 = arith.cmpi slt, %dim_7, %c1073741825_16 : index
    %23 = arith.andi %21, %22 : i1
    cf.assert %23, "pool.pool2d expected spatial sizes from 1 to 2^30, in the input and the output"
    %24 = arith.index_cast %dim_3 : index to i64
    %25 = arith.sitofp %24 : i64 to f64
    %cst_17 = arith.constant 2.000000e+01 : f64
    %26 = arith.mulf %25, %cst_17 : f64
    %27 = arith.index_cast %dim_5 : index to i64
    %28 = arith.sitofp %27 : i64 to f64
    %29 = arith.mulf %26, %28 : f64
    %30 = arith.index_cast %dim_7 : index to i64
    %31 = arith.sitofp %30 : i64 to f64
    %32 = arith.mulf %29, %31 : f64
    %cst_18 = arith.constant 0x42F0000000000000 : f64
    %33 = arith.cmpf ole, %32, %cst_18 : f64
    cf.assert %33, "pool.pool2d expected at most 2^48 elements"
    %34 = arith.cmpi eq, %dim_3, %dim : index
    cf.assert %34, "pool.pool2d expected equal sizes in dimension 0"
    %35 = affine.apply affine_map<(d0) -> ((d0 - 3) floordiv 2)>(%dim_0)
    %36 = affine.apply affine_map<(d0) -> (d0 + 1)>(%35)
    %37 = arith.cmpi eq, %dim_5, %36 : index
    cf.assert %37, "pool.pool2d expected the pooled size that its window gives on spatial axis 0"
    %38 = affine.apply affine_map<(d0) -> ((d0 - 3) floordiv 2)>(%dim_1)
    %39 = affine.apply affine_map<(d0) -> (d0 + 1)>(%38)
    %40 = arith.cmpi eq, %dim_7, %39 : index
    cf.assert %40, "pool.pool2d expected the pooled size that its window gives on spatial axis 1"
    %c0_19 = arith.constant 0 : index
    %dim_20 = memref.dim %arg0, %c0_19 : memref<?x20x?x?xf32>
    %c2_21 = arith.constant 2 : index
    %dim_22 = memref.dim %arg0, %c2_21 : memref<?x20x?x?xf32>
    %c3_23 = arith.constant 3 : index
    %dim_24 = memref.dim %arg0, %c3_23 : memref<?x20x?x?xf32>
    %c0_25 = arith.constant 0 : index
    %dim_26 = memref.dim %arg1, %c0_25 : memref<?x20x?x?xf32>
    %c2_27 = arith.constant 2 : index
    %dim_28 = memref.dim %arg1, %c2_27 : memref<?x20x?x?xf32>
    %c3_29 = arith.constant 3 : index
    %dim_30 = memref.dim %arg1, %c3_29 : memref<?x20x?x?xf32>
    %c26 = arith.constant 26 : index
    %41 = arith.cmpi slt, %dim_24, %c26 : index
    %42 = arith.muli %dim_22, %dim_24 : index
    %43 = arith.muli %dim_28, %dim_30 : index
    %44 = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%42, %43)
    %c16385 = arith.constant 16385 : index
    %45 = arith.cmpi slt, %44, %c16385 : index
    %46 = arith.andi %41, %45 : i1
    scf.if %46 {
      pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 16, rows = 2, column_tile = 2048, task_bytes = 131072, unrolled_steps = 5, planes = 16> {pool.checked} ins(%arg0 : memref<?x20x?x?xf32>) outs(%arg1 : memref<?x20x?x?xf32>)
    } else {
      pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] plan = #pool.plan<strategy = buffered, lanes = width, width = 16, rows = 2, column_tile = 1023, task_bytes = 131072, prefetch = 2048, unrolled_steps = 5, joint_rows = true> {pool.checked} ins(%arg0 : memref<?x20x?x?xf32>) outs(%arg1 : memref<?x20x?x?xf32>)
    }
    return
  }
}
