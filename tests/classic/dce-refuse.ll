define void @effects(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load atomic i8, ptr %p acquire, align 1
  %c = call i8 @may_loop()
  %d = call i8 @may_unwind()
  store i8 0, ptr %p
  ret void
}

; Each has a use, although only the other.
define void @cycle(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  br i1 %c, label %loop, label %done
done:
  ret void
}

declare i8 @may_loop() nounwind memory(none)
declare i8 @may_unwind() willreturn memory(none)
