define i8 @switches(i8 %x) {
entry:
  %k = add i8 1, 1
  switch i8 %k, label %other [ i8 1, label %join
                               i8 2, label %two ]
other:
  %self = add i8 %x, 1
  br label %join
two:
  %big = call i8 @llvm.umax.i8(i8 %k, i8 9)
  br label %join
join:
  %r = phi i8 [ %x, %entry ], [ %self, %other ], [ %big, %two ]
  ret i8 %r
}

define i8 @one_operand_decides(i1 %c, i8 %x) {
  %zero = mul i8 %x, 0
  %ones = or i8 -1, %x
  %alike = select i1 %c, i8 %zero, i8 0
  %chosen = select i1 false, i8 %x, i8 %ones
  %r = add i8 %alike, %chosen
  ret i8 %r
}

; The phi is undef at first, and 3 once its other edge is executable.
define i8 @undef_meets_constant(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i8 [ undef, %entry ], [ 3, %then ]
  ret i8 %r
}

define i8 @poison_meets_undef(i1 %c) {
  %r = select i1 %c, i8 poison, i8 undef
  ret i8 %r
}

define i8 @unwinding() personality ptr @personality {
entry:
  %a = invoke i8 @get() to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  %four = shl i8 1, 2
  br label %join
join:
  %r = phi i8 [ %a, %entry ], [ %four, %pad ]
  ret i8 %r
}

declare i8 @get()
declare i8 @llvm.umax.i8(i8, i8)
declare i32 @personality(...)
