; Two branches become one.
; breaks: select i1 %c, i1 %d, i1 false => and i1 %c, %d
define void @src(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, 4
  br i1 %c, label %second, label %end
second:
  %d = icmp eq i32 %y, 2
  br i1 %d, label %both, label %end
both:
  call void @effect()
  br label %end
end:
  ret void
}
define void @tgt(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, 4
  %d = icmp eq i32 %y, 2
  %e = select i1 %c, i1 %d, i1 false
  br i1 %e, label %both, label %end
both:
  call void @effect()
  br label %end
end:
  ret void
}

; A diamond becomes a select, which a later call uses.
; breaks: i32 %a, i32 %y => i32 %y, i32 %a
; breaks: %a = add i32 %x, 1 => %z = udiv i32 1, %x | %a = add i32 %x, 1
define void @src(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, %y
  br i1 %c, label %then, label %end
then:
  %a = add i32 %x, 1
  br label %end
end:
  %b = phi i32 [ %a, %then ], [ %y, %0 ]
  call void @effect()
  call void @use(i32 %b)
  ret void
}
define void @tgt(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, %y
  %a = add i32 %x, 1
  %b = select i1 %c, i32 %a, i32 %y
  call void @effect()
  call void @use(i32 %b)
  ret void
}

; A jump is threaded past a test that an earlier one implies.
; breaks: icmp slt i32 %x, 2 => icmp slt i32 %x, 3
define void @src(i32 %x) {
  %c = icmp slt i32 %x, 2
  br i1 %c, label %small, label %join
small:
  call void @use(i32 1)
  br label %join
join:
  %d = icmp slt i32 %x, 8
  br i1 %d, label %then, label %end
then:
  call void @effect()
  br label %end
end:
  ret void
}
define void @tgt(i32 %x) {
  %c = icmp slt i32 %x, 2
  br i1 %c, label %small, label %join
small:
  call void @use(i32 1)
  br label %then
join:
  %d = icmp slt i32 %x, 8
  br i1 %d, label %then, label %end
then:
  call void @effect()
  br label %end
end:
  ret void
}

; A switch becomes a test of a range.
; breaks: ult i32 %a, 2 => ult i32 %a, 3
define void @src(i32 %x) {
  switch i32 %x, label %end [ i32 1, label %then i32 2, label %then ]
then:
  call void @effect()
  br label %end
end:
  ret void
}
define void @tgt(i32 %x) {
  %a = add i32 %x, -1
  %c = icmp ult i32 %a, 2
  br i1 %c, label %then, label %end
then:
  call void @effect()
  br label %end
end:
  ret void
}

; Only a value that is defined may be switched on, or used twice.
; breaks: switch i32 %x => switch i32 %y
; breaks: %b = shl i32 %y, 1 => %b = add i32 %y, %y
define i32 @src(i32 noundef %x, i32 %y) {
  %a = mul i32 %x, 2
  %b = mul i32 %y, 2
  call void @use(i32 %a)
  ret i32 %b
}
define i32 @tgt(i32 noundef %x, i32 %y) {
  %a = add i32 %x, %x
  %b = shl i32 %y, 1
  call void @use(i32 %a)
  switch i32 %x, label %end []
end:
  ret i32 %b
}

; Two freezes may become one, but not one two.
; breaks: call void @use(i32 %a) => %c = freeze i32 %x | call void @use(i32 %c)
define i32 @src(i32 %x) {
  %a = freeze i32 %x
  call void @use(i32 %a)
  call void @use(i32 %a)
  %b = freeze i32 %x
  ret i32 %b
}
define i32 @tgt(i32 %x) {
  %a = freeze i32 %x
  call void @use(i32 %a)
  call void @use(i32 %a)
  ret i32 %a
}

; A division rises above a branch, but not above a call.
; breaks: call void @effect() => %z = sdiv i32 %x, %y | call void @effect()
; breaks: %a = sdiv i32 %x, %y => %z = sdiv i32 %n, %y | %a = sdiv i32 %x, %y
define i32 @src(i32 %x, i32 %y, i32 %n, i1 %c) {
  call void @effect()
  br i1 %c, label %then, label %else
then:
  %a = sdiv i32 %x, %y
  ret i32 %a
else:
  %b = srem i32 %x, %y
  ret i32 %b
}
define i32 @tgt(i32 %x, i32 %y, i32 %n, i1 %c) {
  call void @effect()
  %a = sdiv i32 %x, %y
  br i1 %c, label %then, label %else
then:
  ret i32 %a
else:
  %b = srem i32 %x, %y
  ret i32 %b
}

; What cannot be reached becomes an assumption, and a call gains what is known.
; breaks: icmp ne ptr %p => icmp ne ptr %q
; breaks: @take(ptr %q) => @take(ptr nonnull %q)
; breaks: @take(ptr %q) => @take(ptr noundef %q)
; breaks: ptr nonnull %p) => ptr nonnull dereferenceable(1) %p)
; breaks: nonnull %p) => nonnull %p) nounwind
define void @src(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, null
  br i1 %c, label %never, label %end
never:
  unreachable
end:
  call void @take(ptr %p)
  call void @take(ptr %q)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  %c = icmp ne ptr %p, null
  call void @llvm.assume(i1 %c)
  call void @take(ptr nonnull %p)
  call void @take(ptr %q)
  ret void
}

; A value sinks into a handler.
; breaks: @effect() to => @effect() nounwind to
; breaks: %x, 1 => %x, 2
define i32 @src(i32 %x) nounwind personality ptr @personality {
  %a = add i32 %x, 1
  invoke void @effect() to label %end unwind label %handler
end:
  ret i32 0
handler:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 %a
}
define i32 @tgt(i32 %x) nounwind personality ptr @personality {
  invoke void @effect() to label %end unwind label %handler
end:
  ret i32 0
handler:
  %e = landingpad { ptr, i32 } catch ptr null
  %a = add i32 %x, 1
  ret i32 %a
}
