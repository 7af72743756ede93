; ARGS: --opt opt-22 --passes simplifycfg
declare void @free(ptr)
define i32 @f(ptr dereferenceable(4) align 4 %p, i1 %c) {
entry:
  call void @free(ptr %p)
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, align 4
  br label %b
b:
  %r = phi i32 [ %v, %a ], [ 0, %entry ]
  ret i32 %r
}
