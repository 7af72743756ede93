declare void @llvm.assume(i1)
declare void @take(ptr, ptr)
declare i32 @echo(i32 returned)

define void @non_null(ptr %p) {
  %a = alloca i32
  call void @take(ptr %a, ptr %p)
  ret void
}

define i32 @returned(i32 %x) {
  %r = call i32 @echo(i32 %x)
  ret i32 %r
}

define void @assume_true() {
  call void @llvm.assume(i1 true)
  ret void
}

define void @assume_both(i1 %a, i1 %b) {
  %both = and i1 %a, %b
  call void @llvm.assume(i1 %both)
  ret void
}

define i32 @assume_false(i1 %c, i32 %x) {
entry:
  br i1 %c, label %never, label %join
never:
  call void @llvm.assume(i1 false)
  %y = call i32 @echo(i32 1)
  br label %join
join:
  %r = phi i32 [ 7, %never ], [ %x, %entry ]
  ret i32 %r
}

define i32 @needless_freeze(i32 noundef %x) {
  %r = freeze i32 %x
  ret i32 %r
}

define i32 @freeze_operand(i32 %x) {
  %sum = add nsw i32 %x, 1
  %r = freeze i32 %sum
  ret i32 %r
}

define i32 @share_frozen(i32 %x) {
  %f = freeze i32 %x
  %r = mul i32 %f, %x
  ret i32 %r
}
