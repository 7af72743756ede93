declare void @may_throw(i8)
declare void @use(ptr)
declare i32 @personality(...)

define i8 @two_returns(i8 %x) {
  %negative = icmp slt i8 %x, 0
  br i1 %negative, label %1, label %3
1:
  %2 = sub i8 0, %x
  ret i8 %2
3:
  ret i8 %x
}

; The slot after the call has to stay in the entry block.
define i8 @splits(i8 %x, i1 %c) {
entry:
  %a = call i8 @two_returns(i8 %x)
  %late = alloca i8
  store i8 %a, ptr %late
  br i1 %c, label %more, label %done
more:
  br label %done
done:
  %r = phi i8 [ %a, %entry ], [ 1, %more ]
  ret i8 %r
}

; The slot is undef in each call, and must not keep the poison of the last.
define i8 @scratch(i8 %x) {
  %slot = alloca i8
  %old = load i8, ptr %slot
  store i8 %x, ptr %slot
  %zero = and i8 %old, 0
  ret i8 %zero
}

define i8 @repeats(i8 %x) {
entry:
  br label %loop
loop:
  %first = phi i1 [ true, %entry ], [ false, %loop ]
  %r = call i8 @scratch(i8 %x)
  br i1 %first, label %loop, label %done
done:
  ret i8 %r
}

define void @clears(ptr byval(i32) align 8 %copy) {
  store i32 0, ptr %copy
  ret void
}

define void @copies(ptr %p) {
  call void @clears(ptr byval(i32) align 8 %p)
  ret void
}

define i8 @throws(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  tail call void @may_throw(i8 %i)
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, 2
  br i1 %more, label %loop, label %done
done:
  call void @may_throw(i8 %x)
  ret i8 %j
}

define i8 @invokes(i8 %x) personality ptr @personality {
entry:
  %a = invoke i8 @throws(i8 %x) to label %next unwind label %pad
next:
  %b = invoke i8 @two_returns(i8 %a) to label %done unwind label %pad
done:
  %r = phi i8 [ %b, %next ]
  ret i8 %r
pad:
  %which = phi i8 [ 1, %entry ], [ 2, %next ]
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i8 %which
}

; Neither `tail` nor the scopes are true of the copy.
define i8 @promises(ptr %p, ptr %q) {
  tail call void @use(ptr %p)
  store i8 1, ptr %p, !alias.scope !0
  %v = load i8, ptr %q, !noalias !0
  ret i8 %v
}

define i8 @drops_promises(ptr %q) {
  %slot = alloca i8
  %v = call i8 @promises(ptr %slot, ptr %q)
  ret i8 %v
}

define i8 @never_returns() {
  unreachable
}

define i8 @stops(i1 %c) {
entry:
  br i1 %c, label %stop, label %done
stop:
  %v = call i8 @never_returns()
  ret i8 %v
done:
  ret i8 0
}

define i8 @same(i8 %x) {
  ret i8 %x
}

define i8 @own_argument() {
entry:
  ret i8 0
unreached:
  %v = call i8 @same(i8 %v)
  ret i8 %v
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
