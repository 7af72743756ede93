target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

define i32 @extensions(i32 %k, i8 %a, i8 %b) {
entry:
  switch i32 %k, label %join [ i32 0, label %one
                               i32 -1, label %two ]
one:
  %x = zext i8 %a to i32
  br label %join
two:
  %y = zext i8 %b to i32
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ %x, %one ], [ %y, %two ]
  ret i32 %r
}

define i32 @loads(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %x = load i32, ptr %p, align 4
  br label %join
no:
  %y = load i32, ptr %q, align 2
  br label %join
join:
  %r = phi i32 [ %x, %yes ], [ %y, %no ]
  ret i32 %r
}

define i32 @constants(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %join
yes:
  br label %join
join:
  %v = phi i32 [ 4, %entry ], [ %x, %yes ]
  %r = add i32 %v, 1
  ret i32 %r
}

define i1 @phi_of_branch(i1 %c) {
entry:
  br i1 %c, label %yes, label %join
yes:
  br label %join
join:
  %r = phi i1 [ false, %yes ], [ true, %entry ]
  ret i1 %r
}

define i32 @twins(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %yes, label %join
yes:
  br label %join
join:
  %a = phi i32 [ %x, %yes ], [ %y, %entry ]
  %b = phi i32 [ %y, %entry ], [ %x, %yes ]
  %r = sub i32 %a, %b
  ret i32 %r
}

; The branch turns constant only after the opening sweep.
define i32 @edge_dies_late(i32 %x, i32 %y) {
entry:
  %c = icmp eq i32 %x, %x
  br i1 %c, label %join, label %never
never:
  %z = mul i32 %y, %y
  br label %join
join:
  %r = phi i32 [ %z, %never ], [ %x, %entry ]
  ret i32 %r
}
