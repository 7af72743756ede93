@local = thread_local global i32 0
@pair = global { i32, i64 } zeroinitializer

declare i32 @llvm.ctpop.i32(i32)
declare void @nine(i8, i8, i8, i8, i8, i8, i8, i8, i8)

define float @float(float %x) {
  ret float %x
}

define void @wide(ptr %p) {
  store i128 1, ptr %p
  ret void
}

define i32 @count(i32 %x) {
  %n = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %n
}

define void @arguments() {
  call void @nine(i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8, i8 9)
  ret void
}

define ptr @varying(i64 %n) {
  %p = alloca i8, i64 %n
  ret ptr %p
}

define i32 @atomic(ptr %p) {
  %x = load atomic i32, ptr %p seq_cst, align 4
  ret i32 %x
}

define ptr @thread() {
  ret ptr @local
}

define ptr @layout() {
  ret ptr @pair
}

define void @copy(ptr byval(i64) %p) {
  ret void
}

define i8 @fine() {
  ret i8 1
}
