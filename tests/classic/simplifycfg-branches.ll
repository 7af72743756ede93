declare void @effect(i32)

define i32 @constant_switch_with_repeated_edges() {
entry:
  switch i32 2, label %other [ i32 1, label %join
                               i32 2, label %join ]
other:
  call void @effect(i32 0)
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ 7, %entry ], [ 8, %other ]
  ret i32 %r
}

define i32 @dead_cycle(i32 %x) {
entry:
  br label %join
a:
  %self = add i32 %self, 1
  br label %b
b:
  %c = icmp eq i32 %self, 0
  br i1 %c, label %a, label %join
join:
  %r = phi i32 [ %x, %entry ], [ %self, %b ]
  ret i32 %r
}

define void @dead_end(i1 %c) {
entry:
  br i1 %c, label %never, label %go
never:
  unreachable
go:
  call void @effect(i32 1)
  ret void
}

define i32 @two_cases(i8 %tag) {
entry:
  switch i8 %tag, label %never [ i8 0, label %none
                                 i8 1, label %some ]
never:
  unreachable
none:
  ret i32 0
some:
  ret i32 1
}

define i32 @case_like_default(i8 %tag) {
entry:
  switch i8 %tag, label %join [ i8 0, label %join
                                i8 1, label %one ]
one:
  call void @effect(i32 1)
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ 0, %entry ], [ 1, %one ]
  ret i32 %r
}

define i32 @thread(i1 %a, ptr %p) {
entry:
  br i1 %a, label %second, label %test
second:
  %b = load i1, ptr %p
  br label %test
test:
  %both = phi i1 [ false, %entry ], [ %b, %second ]
  br i1 %both, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define void @endless_empty_cycle() {
entry:
  br label %a
a:
  br label %b
b:
  br label %a
}
