; A loop is rotated.
; breaks: icmp slt i32 %a, %n => icmp slt i32 %i, %n
; breaks: %a, %body ], [ 0, => %i, %body ], [ 0,
define i32 @src(ptr %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %body, label %end
body:
  %e = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %e
  %a = add nsw i32 %i, 1
  br label %head, !llvm.loop !8
end:
  ret i32 %i
}
define i32 @tgt(ptr %p, i32 %n) {
entry:
  %guard = icmp slt i32 0, %n
  br i1 %guard, label %body, label %end
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  %e = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %e
  %a = add nsw i32 %i, 1
  %c = icmp slt i32 %a, %n
  br i1 %c, label %body, label %end, !llvm.loop !8
end:
  %b = phi i32 [ %a, %body ], [ 0, %entry ]
  ret i32 %b
}

; A load is hoisted past stores of another type.
; breaks: store i16 1, ptr %q, !tbaa !5 => store i16 1, ptr %q, !tbaa !13
; breaks: label %end => label %end, !llvm.loop !8
define i32 @src(ptr %p, ptr %q, i32 %n) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  %x = load i32, ptr %p, !tbaa !4
  store i16 1, ptr %q, !tbaa !5
  %a = add i32 %i, %x
  %c = icmp ult i32 %a, %n
  br i1 %c, label %body, label %end
end:
  ret i32 %a
}
define i32 @tgt(ptr %p, ptr %q, i32 %n) {
entry:
  %x = load i32, ptr %p, !tbaa !4
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  store i16 1, ptr %q, !tbaa !5
  %a = add i32 %i, %x
  %c = icmp ult i32 %a, %n
  br i1 %c, label %body, label %end
end:
  ret i32 %a
}

; A counter is widened, and its test rewritten.
; breaks: add nuw nsw i64 %j, 1 => add nuw nsw i64 %j, 2
; breaks: icmp sgt i32 %n, 0 => icmp ne i32 %n, 0
define void @src(ptr %p, i32 %n) {
entry:
  %guard = icmp sgt i32 %n, 0
  br i1 %guard, label %body, label %end
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  %w = sext i32 %i to i64
  %e = getelementptr inbounds i8, ptr %p, i64 %w
  store i8 1, ptr %e
  %a = add nsw i32 %i, 1
  %c = icmp slt i32 %a, %n
  br i1 %c, label %body, label %end
end:
  ret void
}
define void @tgt(ptr %p, i32 %n) {
entry:
  %guard = icmp sgt i32 %n, 0
  %count = zext i32 %n to i64
  br i1 %guard, label %body, label %end
body:
  %j = phi i64 [ 0, %entry ], [ %k, %body ]
  %e = getelementptr inbounds i8, ptr %p, i64 %j
  store i8 1, ptr %e
  %k = add nuw nsw i64 %j, 1
  %c = icmp ne i64 %k, %count
  br i1 %c, label %body, label %end
end:
  ret void
}

; A loop is unrolled in full.
; breaks: call void @use(i32 2) =>
define void @src() {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  call void @use(i32 %i)
  %a = add i32 %i, 1
  %c = icmp ult i32 %a, 3
  br i1 %c, label %body, label %end
end:
  ret void
}
define void @tgt() {
entry:
  call void @use(i32 0)
  call void @use(i32 1)
  call void @use(i32 2)
  ret void
}

; Two counters that agree become one, which they do not for only the first thousand iterations.
; breaks: call void @use(i32 %i) => %m = and i32 %i, 1023 | call void @use(i32 %m)
; breaks: ret void => br label %end
define void @src(i32 %n) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  %x = phi i32 [ 0, %entry ], [ %b, %body ]
  call void @use(i32 %x)
  %a = add i32 %i, 1
  %b = add i32 %x, 1
  %c = icmp ne i32 %a, %n
  br i1 %c, label %body, label %end
end:
  ret void
}
define void @tgt(i32 %n) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %a, %body ]
  call void @use(i32 %i)
  %a = add i32 %i, 1
  %c = icmp ne i32 %a, %n
  br i1 %c, label %body, label %end
end:
  ret void
}

; A freeze may leave a loop, but not enter one.
; breaks: call void @use(i32 %a) => %z = freeze i32 %x | call void @use(i32 %z)
define void @src(i32 %x, i32 %y, i1 %c) {
entry:
  %a = freeze i32 %x
  br label %body
body:
  %b = freeze i32 %y
  call void @use(i32 %a)
  call void @use(i32 %b)
  br i1 %c, label %body, label %end
end:
  ret void
}
define void @tgt(i32 %x, i32 %y, i1 %c) {
entry:
  %a = freeze i32 %x
  %b = freeze i32 %y
  br label %body
body:
  call void @use(i32 %a)
  call void @use(i32 %b)
  br i1 %c, label %body, label %end
end:
  ret void
}

; A loop is unswitched.
; breaks: label %first, label %second => label %second, label %first
define void @src(i32 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %a, %latch ]
  br i1 %c, label %then, label %latch
then:
  call void @use(i32 %i)
  br label %latch
latch:
  %a = add i32 %i, 1
  %d = icmp ult i32 %a, %n
  br i1 %d, label %head, label %end
end:
  ret void
}
define void @tgt(i32 %n, i1 %c) {
entry:
  br i1 %c, label %first, label %second
first:
  %i = phi i32 [ 0, %entry ], [ %a, %first ]
  call void @use(i32 %i)
  %a = add i32 %i, 1
  %d = icmp ult i32 %a, %n
  br i1 %d, label %first, label %end
second:
  %x = phi i32 [ 0, %entry ], [ %b, %second ]
  %b = add i32 %x, 1
  %e = icmp ult i32 %b, %n
  br i1 %e, label %second, label %end
end:
  ret void
}
