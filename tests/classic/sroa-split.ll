target datalayout = "e-i64:64"

%pair = type { i32, i32 }
%padded = type { i8, i32 }

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

; A calling convention passes both fields in one integer.
define i64 @coerced(i64 %in) {
  %s = alloca %pair
  store i64 %in, ptr %s
  %y = getelementptr %pair, ptr %s, i32 0, i32 1
  %a = load i32, ptr %s
  %b = load float, ptr %y
  store float %b, ptr %s
  store i32 %a, ptr %y
  %out = load i64, ptr %s
  ret i64 %out
}

define i32 @copied_in(ptr %from) {
  %s = alloca %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 8 %from, i64 8, i1 false)
  %y = getelementptr %pair, ptr %s, i32 0, i32 1
  %b = load i32, ptr %y
  ret i32 %b
}

; The padding is copied as undef.
define void @copied_out(ptr %to, i8 %a, i32 %b) {
  %s = alloca %padded
  store i8 %a, ptr %s
  %y = getelementptr %padded, ptr %s, i32 0, i32 1
  store i32 %b, ptr %y
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr %s, i64 8, i1 false)
  ret void
}

; The first slot is only copied until the second is split.
define i32 @chain(ptr %from) {
  %first = alloca %pair
  %second = alloca %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  %a = load i32, ptr %second
  ret i32 %a
}

; The bytes that no load or store names stay bytes.
define void @filled(ptr %to, i16 %a, i1 %c) {
entry:
  %s = alloca [8 x i16]
  call void @llvm.lifetime.start.p0(i64 16, ptr %s)
  call void @llvm.memset.p0.i64(ptr %s, i8 1, i64 16, i1 false)
  br i1 %c, label %set, label %copy
set:
  store i16 %a, ptr %s
  br label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(i64 16, ptr %s)
  ret void
}

define %padded @whole(%padded %in) {
  %s = alloca %padded
  store %padded %in, ptr %s
  store i8 7, ptr %s
  %out = load %padded, ptr %s
  ret %padded %out
}

; The address is in memory until a first round promotes the pointer.
define i32 @pointed_to(i32 %a) {
  %s = alloca %pair
  %pointer = alloca ptr
  store ptr %s, ptr %pointer
  %p = load ptr, ptr %pointer
  %y = getelementptr %pair, ptr %p, i32 0, i32 1
  store i32 %a, ptr %y
  %b = load i32, ptr %y
  ret i32 %b
}

define void @unread(ptr %from) {
  %s = alloca %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 8, i1 false)
  ret void
}
