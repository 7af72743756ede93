target triple = "powerpc64le-unknown-linux-gnu"

declare i1 @test(i32)
declare void @put(i1)

define i32 @idle(i32 %x) {
entry:
  ret i32 %x
}

define i1 @any(i32 %n, i1 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %seen = phi i1 [ %start, %entry ], [ %found, %latch ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %hit = call i1 @test(i32 %i)
  br i1 %hit, label %yes, label %latch
yes:
  br label %latch
latch:
  %found = phi i1 [ true, %yes ], [ %seen, %body ]
  %next = add i32 %i, 1
  br label %loop
exit:
  call void @put(i1 %seen)
  ret i1 %seen
}

define i1 @_ZN3geo5emptyEii(i32 %w, i32 %h) {
entry:
  %same = icmp eq i32 %w, %h
  ret i1 %same
}

define i1 @frozen() noinline optnone {
entry:
  %r = call i1 @test(i32 0)
  ret i1 %r
}
