declare void @may_exit()
declare void @see(i8)
declare i32 @personality(...)

; The call may never return, so the division cannot go above it.
define i8 @division(i8 %a, i8 %b, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = udiv i8 %a, %b
  br label %join
join:
  call void @may_exit()
  %y = udiv i8 %a, %b
  ret i8 %y
}

; A loop that makes no trip would compute it for nothing.
define void @no_trip(i8 %a, i1 %c) {
entry:
  br label %head
head:
  %go = phi i1 [ %c, %entry ], [ false, %body ]
  br i1 %go, label %body, label %done
body:
  %x = mul i8 %a, 3
  call void @see(i8 %x)
  br label %head
done:
  ret void
}

define i8 @into_a_pad(i8 %a) personality ptr @personality {
entry:
  invoke void @may_exit() to label %next unwind label %pad
next:
  %x = mul i8 %a, 3
  invoke void @see(i8 %x) to label %done unwind label %pad
done:
  ret i8 0
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %y = mul i8 %a, 3
  ret i8 %y
}

; The endless loop is reached from where %b does not exist.
define i8 @endless(i8 %a, i1 %c, i1 %d) {
entry:
  br i1 %c, label %spin, label %define
define:
  %b = xor i8 %a, 1
  %x = mul i8 %b, 3
  br i1 %d, label %spin, label %done
spin:
  br label %spin
done:
  %y = mul i8 %b, 3
  ret i8 %y
}
