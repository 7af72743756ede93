declare void @may_unwind() memory(none)
declare i32 @vote(i32) convergent nounwind willreturn memory(none)

define i32 @may_alias(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr %q
  %y = load i32, ptr %p
  ret i32 %y
}

define i32 @volatile(ptr %p) {
  %x = load volatile i32, ptr %p
  %y = load volatile i32, ptr %p
  ret i32 %y
}

define i32 @written_on_the_back_edge(ptr %p) {
entry:
  store i32 3, ptr %p
  br label %loop
loop:
  %x = load i32, ptr %p
  %less = sub i32 %x, 1
  store i32 %less, ptr %p
  %zero = icmp eq i32 %less, 0
  br i1 %zero, label %done, label %loop
done:
  ret i32 %x
}

define i32 @siblings(i1 %c, i32 %a) {
  br i1 %c, label %left, label %right
left:
  %x = mul i32 %a, %a
  ret i32 %x
right:
  %y = mul i32 %a, %a
  ret i32 %y
}

define i32 @store_is_seen(ptr %p, ptr %q) {
  store i32 1, ptr %p
  call void @may_unwind()
  store i32 2, ptr %p
  %x = load i32, ptr %q
  store i32 3, ptr %p
  ret i32 %x
}

define i32 @convergent(i32 %a) convergent {
  %x = call i32 @vote(i32 %a)
  %y = call i32 @vote(i32 %a)
  ret i32 %y
}
