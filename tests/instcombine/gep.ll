target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

%pair = type { i32, [4 x i16] }

@table = global [8 x i32] zeroinitializer
@other = global [8 x i32] zeroinitializer

define ptr @constant_address() {
  %r = getelementptr [8 x i32], ptr @table, i64 0, i64 3
  ret ptr %r
}

define ptr @nothing(ptr %p) {
  %r = getelementptr inbounds %pair, ptr %p, i32 0, i32 0
  ret ptr %r
}

define ptr @bytes(ptr %p) {
  %r = getelementptr inbounds %pair, ptr %p, i32 0, i32 1, i32 2
  ret ptr %r
}

define ptr @backwards_is_not_nuw(ptr %p) {
  %r = getelementptr inbounds i32, ptr %p, i32 -1
  ret ptr %r
}

define ptr @index_width(ptr %p, i32 %i) {
  %r = getelementptr i32, ptr %p, i32 %i
  ret ptr %r
}

define ptr @expand(ptr %p, i64 %i) {
  %n = mul i64 %i, 3
  %r = getelementptr i32, ptr %p, i64 %n
  ret ptr %r
}

define ptr @trailing_zero(ptr %p, i64 %i) {
  %r = getelementptr inbounds %pair, ptr %p, i64 %i, i32 0
  ret ptr %r
}

define ptr @leading_zero(ptr %p, i64 %i) {
  %r = getelementptr inbounds [8 x i32], ptr %p, i64 0, i64 %i
  ret ptr %r
}

define ptr @split(ptr %p, i64 %i) {
  %r = getelementptr inbounds %pair, ptr %p, i64 %i, i32 1
  ret ptr %r
}

define ptr @gather(ptr %p, i64 %i) {
  %a = getelementptr inbounds i8, ptr %p, i64 8
  %b = getelementptr inbounds i32, ptr %a, i64 %i
  %r = getelementptr inbounds i8, ptr %b, i64 4
  ret ptr %r
}

define ptr @merge(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 24
  %r = getelementptr i8, ptr %a, i64 8
  ret ptr %r
}

define ptr @index_constant(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 8
  %n = add i64 %i, 1
  %r = getelementptr i32, ptr %a, i64 %n
  ret ptr %r
}

define ptr @exact_index(ptr %p, i64 %bytes) {
  %n = ashr exact i64 %bytes, 2
  %r = getelementptr i32, ptr %p, i64 %n
  ret ptr %r
}

define ptr @sum(ptr %p, i32 %i) {
  %n = add nsw i32 %i, 1
  %wide = sext i32 %n to i64
  %r = getelementptr inbounds i32, ptr %p, i64 %wide
  ret ptr %r
}

define ptr @sum_that_may_wrap(ptr %p, i32 %i) {
  %n = add i32 %i, 1
  %wide = sext i32 %n to i64
  %r = getelementptr inbounds i32, ptr %p, i64 %wide
  ret ptr %r
}

define ptr @choice(i1 %c) {
  %p = select i1 %c, ptr @table, ptr @other
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret ptr %r
}
