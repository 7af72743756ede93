target datalayout = "e-i64:64-n8:16:32:64"

declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)
declare { i8, i1 } @llvm.umul.with.overflow.i8(i8, i8)

define i32 @extract_inserted({ i32, i32 } %s, i32 %x, i32 %y) {
  %a = insertvalue { i32, i32 } %s, i32 %x, 0
  %b = insertvalue { i32, i32 } %a, i32 %y, 1
  %r = extractvalue { i32, i32 } %b, 0
  ret i32 %r
}

define i8 @only_the_sum(i8 %x, i8 %y) {
  %both = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %x, i8 %y)
  %r = extractvalue { i8, i1 } %both, 0
  ret i8 %r
}

define i1 @only_the_overflow(i8 %x) {
  %both = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 10)
  %r = extractvalue { i8, i1 } %both, 1
  ret i1 %r
}

define i64 @load_member(ptr %p) {
  %s = load { i8, i64 }, ptr %p
  %r = extractvalue { i8, i64 } %s, 1
  ret i64 %r
}

define { i32, i32 } @overwritten({ i32, i32 } %s, i32 %x, i32 %y) {
  %a = insertvalue { i32, i32 } %s, i32 %x, 0
  %r = insertvalue { i32, i32 } %a, i32 %y, 0
  ret { i32, i32 } %r
}

define { i32, i8 } @rebuilt({ i32, i8 } %s) {
  %x = extractvalue { i32, i8 } %s, 0
  %y = extractvalue { i32, i8 } %s, 1
  %a = insertvalue { i32, i8 } undef, i32 %x, 0
  %r = insertvalue { i32, i8 } %a, i8 %y, 1
  ret { i32, i8 } %r
}

define void @store_members(ptr %p) {
  store [2 x i32] [i32 1, i32 2], ptr %p
  ret void
}

; The array is over the limit, so it stays whole.
define void @store_long_array(ptr %p, [2000 x i32] %a) {
  store [2000 x i32] %a, ptr %p
  ret void
}
