declare i32 @reads(ptr) nounwind willreturn memory(read)

define i1 @mirrored(i32 %a, i32 %b) {
  %x = icmp slt i32 %a, %b
  %y = icmp sgt i32 %b, %a
  %r = and i1 %x, %y
  ret i1 %r
}

define ptr @flags_meet(ptr %p, i64 %i) {
  %x = getelementptr inbounds i8, ptr %p, i64 %i
  %y = getelementptr nusw nuw i8, ptr %p, i64 %i
  ret ptr %y
}

define i8 @range_goes(ptr %p) {
  %x = load i8, ptr %p, !range !0
  %y = load i8, ptr %p
  ret i8 %y
}

define i1 @settled(i32 %a) {
entry:
  %x = icmp eq i32 %a, 0
  br i1 %x, label %yes, label %no
yes:
  ret i1 false
no:
  %y = icmp eq i32 %a, 0
  ret i1 %y
}

define i32 @stores(ptr %p, i32 %v) {
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  store i32 1, ptr %p
  store i32 %v, ptr %p
  %new = load i32, ptr %p
  ret i32 %new
}

define i32 @calls(ptr %p) {
  %x = call i32 @reads(ptr %p)
  %y = call i32 @reads(ptr %p)
  store i32 %y, ptr %p
  %z = call i32 @reads(ptr %p)
  ret i32 %z
}

!0 = !{i8 0, i8 2}
