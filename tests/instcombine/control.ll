target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

declare void @use(i1)

define i32 @sink(i1 %c, i32 %x, ptr %p) {
entry:
  %n = add i32 %x, 1
  %v = load i32, ptr %p, align 4
  store i32 0, ptr %p, align 4
  br i1 %c, label %yes, label %no
yes:
  %r = mul i32 %n, %v
  ret i32 %r
no:
  ret i32 0
}

define void @either_way(i1 %c) {
entry:
  br i1 %c, label %next, label %next
next:
  ret void
}

define void @settles(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @use(i1 %c)
  br label %no
no:
  call void @use(i1 %c)
  ret void
}

define void @before_unreachable(ptr %p) {
  call void @use(i1 true)
  store i32 1, ptr %p, align 4
  unreachable
}

define i32 @switch_extended(i8 %x) {
entry:
  %wide = zext i8 %x to i32
  switch i32 %wide, label %no [ i32 200, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @switch_masked(i32 %x) {
entry:
  %top = lshr i32 %x, 24
  switch i32 %top, label %no [ i32 200, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}
