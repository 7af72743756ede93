target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, [3 x i16], i64 }

@table = internal constant [3 x i16] [i16 -2, i16 300, i16 7]
@far = global [20000 x i64] zeroinitializer
@"odd name" = global %pair zeroinitializer

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @stop() noreturn

define i64 @constants(i1 %which) {
  %a = select i1 %which, i64 9223372036854775807, i64 2147483648
  %b = select i1 %which, i64 2147481600, i64 -81985529216486896
  %c = xor i64 %a, %b
  %d = add i64 %c, ptrtoint (ptr getelementptr (i8, ptr null, i64 4096) to i64)
  ret i64 %d
}

define zeroext i16 @memory(i1 %i, i8 %fill) #0 {
  %slot = alloca %pair
  call void @llvm.lifetime.start.p0(i64 24, ptr %slot)
  call void @llvm.memset.p0.i64(ptr %slot, i8 %fill, i64 24, i1 false)
  %array = getelementptr %pair, ptr %slot, i64 0, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %array, ptr @table, i64 4, i1 false)
  %last = getelementptr i16, ptr %array, i64 2
  %element = getelementptr i16, ptr %last, i1 %i
  %x = load i16, ptr %element
  %wide = zext i16 %x to i64
  store volatile i64 %wide, ptr getelementptr (i64, ptr @far, i64 19999)
  store i64 %wide, ptr getelementptr (%pair, ptr @"odd name", i64 0, i32 2)
  ret i16 %x
}

define signext i1 @"it's a switch"(i8 %0, ptr %callee) noinline optnone {
  switch i8 %0, label %2 [ i8 -1, label %4
                           i8 0, label %4
                           i8 5, label %2
                           i8 9, label %6 ]
2:
  %3 = call zeroext i8 %callee(i8 zeroext %0)
  br i1 true, label %4, label %4
4:
  %5 = phi i8 [ 0, %1 ], [ 0, %1 ], [ %3, %2 ], [ %3, %2 ], [ undef, %dead ]
  %odd = trunc i8 %5 to i1
  ret i1 %odd
6:
  call void @stop()
  unreachable
dead:
  br label %4
}

attributes #0 = { "target-cpu"="x86-64" "target-features"="+sse2" }

define i8 @device(ptr %p) {
  %first = load volatile i8, ptr %p
  %second = load volatile i8, ptr %p
  %change = sub i8 %second, %first
  ret i8 %change
}
