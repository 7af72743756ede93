declare void @use(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @escapes(i64 %i) {
  %passed = alloca [2 x i32]
  %indexed = alloca [2 x i32]
  %volatile = alloca [2 x i32]
  call void @use(ptr %passed)
  %p = getelementptr i32, ptr %indexed, i64 %i
  store i32 1, ptr %p
  store volatile i32 1, ptr %volatile
  ret void
}

; An integer would lose what the pointer may point to.
define i64 @punned(ptr %p) {
  %s = alloca [2 x ptr]
  store ptr %p, ptr %s
  %n = load i64, ptr %s
  ret i64 %n
}

; As an i32, one poison byte of %from would spoil four of %to.
define i32 @passes_through(ptr %to, ptr %from) {
  %s = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 8, i1 false)
  %a = load i32, ptr %s
  ret i32 %a
}

define i32 @odd(i8 %byte, i1 %never) {
entry:
  %filled = alloca [2 x i32]
  %own = alloca [2 x i32]
  %small = alloca [2 x i8]
  call void @llvm.memset.p0.i64(ptr %filled, i8 %byte, i64 8, i1 false)
  %half = getelementptr i8, ptr %own, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %half, ptr %own, i64 4, i1 false)
  br i1 %never, label %outside, label %done
outside:
  store i32 0, ptr %small
  br label %done
done:
  %a = load i32, ptr %filled
  ret i32 %a
}
