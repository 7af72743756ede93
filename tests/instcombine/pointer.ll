target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

define i1 @addresses(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %r = icmp ult i64 %a, %b
  ret i1 %r
}

define i1 @null(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %r = icmp eq ptr %q, null
  ret i1 %r
}

define i1 @null_without_inbounds(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %r = icmp eq ptr %q, null
  ret i1 %r
}

define i1 @offsets(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

define i64 @difference(ptr %p, i64 %i) {
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  %a = ptrtoint ptr %q to i64
  %b = ptrtoint ptr %p to i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define i32 @width(ptr %p) {
  %r = ptrtoint ptr %p to i32
  ret i32 %r
}

define i64 @round_trip(i64 %x) {
  %p = inttoptr i64 %x to ptr
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
