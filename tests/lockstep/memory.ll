; A load gives way to a phi of what each path left there, while one from elsewhere stays.
; breaks: [ 1, %then ] => [ 2, %then ]
; breaks: %y = load i32, ptr %q => %y = add i32 %n, 0
; breaks: %y = load i32, ptr %q => %y = load i32, ptr %q, align 8
; breaks: %y = load i32, ptr %q => %y = load i32, ptr %q, !range !10
; breaks: %y = load i32, ptr %q => %y = load i32, ptr %q, !noundef !9
; breaks: %y = load i32, ptr %q => %y = load i32, ptr %q, !invariant.load !9
define i32 @src(ptr %p, ptr %q, i1 %c, i1 %d) {
entry:
  %x = load i32, ptr %p
  %n = load i32, ptr %q
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  br i1 %d, label %last, label %end
last:
  %a = load i32, ptr %p
  %y = load i32, ptr %q
  %b = sub i32 %a, %y
  ret i32 %b
end:
  ret i32 %n
}
define i32 @tgt(ptr %p, ptr %q, i1 %c, i1 %d) {
entry:
  %x = load i32, ptr %p
  %n = load i32, ptr %q
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  %a = phi i32 [ 1, %then ], [ %x, %entry ]
  br i1 %d, label %last, label %end
last:
  %y = load i32, ptr %q
  %b = sub i32 %a, %y
  ret i32 %b
end:
  ret i32 %n
}

; Types keep accesses apart only within one tree, and never from characters.
; breaks: ret i32 %b => ret i32 %a
; breaks: @use(i32 %y) => @use(i32 %b)
define i32 @src(ptr %p, ptr %q) {
  %x = load i32, ptr %p, !tbaa !4
  store i16 1, ptr %q, !tbaa !5
  %a = load i32, ptr %p, !tbaa !4
  store i8 2, ptr %q, !tbaa !6
  %b = load i32, ptr %p, !tbaa !4
  store i8 4, ptr %q, !tbaa !13
  %y = load i32, ptr %p, !tbaa !4
  call void @use(i32 %a)
  call void @use(i32 %y)
  ret i32 %b
}
define i32 @tgt(ptr %p, ptr %q) {
  %a = load i32, ptr %p, !tbaa !4
  store i16 1, ptr %q, !tbaa !5
  store i8 2, ptr %q, !tbaa !6
  %b = load i32, ptr %p, !tbaa !4
  store i8 4, ptr %q, !tbaa !13
  %y = load i32, ptr %p, !tbaa !4
  call void @use(i32 %a)
  call void @use(i32 %y)
  ret i32 %b
}

; Two stores merge below a diamond, and one that is overwritten goes.
; breaks: store i32 8, ptr %q =>
; breaks: store i32 8, ptr %q => store i32 8, ptr %q | store i32 %x, ptr %p
define void @src(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  store i32 0, ptr %p
  store i32 8, ptr %q
  br i1 %c, label %then, label %else
then:
  store i32 %x, ptr %p
  br label %end
else:
  store i32 1, ptr %p
  br label %end
end:
  call void @effect()
  ret void
}
define void @tgt(ptr %p, ptr %q, i32 %x, i1 %c) {
entry:
  store i32 8, ptr %q
  br i1 %c, label %then, label %else
then:
  br label %end
else:
  br label %end
end:
  %a = phi i32 [ %x, %then ], [ 1, %else ]
  store i32 %a, ptr %p
  call void @effect()
  ret void
}

; Stores become a memset.
; breaks: i64 12, => i64 13,
; breaks: i64 12, => i64 8,
; breaks: i8 0, => i8 1,
; breaks: align 4 => align 8
; breaks: i1 false => i1 true
define void @src(ptr %p) {
  %e = getelementptr inbounds i8, ptr %p, i64 4
  store ptr null, ptr %e, align 4
  store i32 0, ptr %p, align 4
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 12, i1 false)
  ret void
}

; A slot that no callee can reach becomes a value, and one that has escaped does not.
; breaks: ret i32 %y => ret i32 1
define i32 @src(i32 %x) {
  %kept = alloca i32, align 4
  %gone = alloca i32, align 4
  call void @take(ptr %kept)
  store i32 %x, ptr %gone
  store i32 1, ptr %kept
  call void @effect()
  %a = load i32, ptr %gone
  %y = load i32, ptr %kept
  call void @use(i32 %a)
  ret i32 %y
}
define i32 @tgt(i32 %x) {
  %kept = alloca i32, align 4
  call void @take(ptr %kept)
  store i32 1, ptr %kept
  call void @effect()
  %y = load i32, ptr %kept
  call void @use(i32 %x)
  ret i32 %y
}

; A load from a global may be speculated, but not past its end, nor one through an argument.
; breaks: i64 12 => i64 16
; breaks: %x = load i32, ptr %e => %z = load i32, ptr %p | %x = load i32, ptr %e
define i32 @src(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %end
then:
  %e = getelementptr [4 x i32], ptr @g, i64 0, i64 3
  %x = load i32, ptr %e
  %y = load i32, ptr %p
  br label %end
end:
  %a = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %a
}
define i32 @tgt(ptr %p, i1 %c) {
entry:
  %e = getelementptr inbounds i8, ptr @g, i64 12
  %x = load i32, ptr %e
  %a = select i1 %c, i32 %x, i32 0
  ret i32 %a
}

; A call that only reads is made once while memory stays the same.
; breaks: ret i32 %b => ret i32 %x
; breaks: call void @use(i32 %x) => call void @use(i32 %x) | %z = load i32, ptr %q
define i32 @src(ptr %p, ptr %q) {
  %x = call i32 @peek(ptr %p)
  %a = call i32 @peek(ptr %p)
  store i32 1, ptr %q
  call void @use(i32 %a)
  %b = call i32 @peek(ptr %p)
  ret i32 %b
}
define i32 @tgt(ptr %p, ptr %q) {
  %x = call i32 @peek(ptr %p)
  store i32 1, ptr %q
  call void @use(i32 %x)
  %b = call i32 @peek(ptr %p)
  ret i32 %b
}

; Offsets are added up, and stay in bounds only if all of them were.
; breaks: getelementptr i8, ptr %q => getelementptr inbounds i8, ptr %q
; breaks: inbounds i8, ptr %p, i64 -4 => inbounds nuw i8, ptr %p, i64 -4
define ptr @src(ptr %p, ptr %q) {
  %e = getelementptr inbounds i32, ptr %p, i64 1
  %f = getelementptr inbounds i32, ptr %e, i64 -2
  call void @take(ptr %f)
  %h = getelementptr i32, ptr %q, i64 1
  %k = getelementptr inbounds i32, ptr %h, i64 1
  ret ptr %k
}
define ptr @tgt(ptr %p, ptr %q) {
  %f = getelementptr inbounds i8, ptr %p, i64 -4
  call void @take(ptr %f)
  %k = getelementptr i8, ptr %q, i64 8
  ret ptr %k
}

; A load through a dereferenceable argument may be speculated, until a call might free it.
; breaks: %x = load i32, ptr %e => %x = load i32, ptr %e, align 8
; breaks: %x = load i32, ptr %e => %z = load i64, ptr %e, align 4 | %x = load i32, ptr %e
; breaks: ret i32 %a => %z = load i32, ptr %e | ret i32 %a
define i32 @src(ptr align 4 dereferenceable(8) %p, i1 %c) {
entry:
  br i1 %c, label %then, label %end
then:
  %e = getelementptr i8, ptr %p, i64 4
  %x = load i32, ptr %e
  br label %end
end:
  %a = phi i32 [ %x, %then ], [ 0, %entry ]
  call void @effect()
  ret i32 %a
}
define i32 @tgt(ptr align 4 dereferenceable(8) %p, i1 %c) {
entry:
  %e = getelementptr inbounds i8, ptr %p, i64 4
  %x = load i32, ptr %e
  %a = select i1 %c, i32 %x, i32 0
  call void @effect()
  ret i32 %a
}
