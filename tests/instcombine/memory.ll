target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@primes = constant [3 x i32] [i32 2, i32 3, i32 5]
@text = constant [4 x i8] c"abcd"

define i32 @constant() {
  %r = load i32, ptr getelementptr ([3 x i32], ptr @primes, i64 0, i64 2), align 4
  ret i32 %r
}

define i16 @bytes() {
  %r = load i16, ptr @text, align 1
  ret i16 %r
}

define void @casts(ptr %p, ptr %q, i32 %x) {
  %v = load i32, ptr %p, align 4
  %f = bitcast i32 %v to float
  %g = fneg float %f
  %h = fadd float %g, 1.0
  %bits = bitcast float %h to i32
  store i32 %bits, ptr %q, align 4
  ret void
}

define i32 @forward(ptr %p, i32 %x) {
  %q = getelementptr i8, ptr %p, i64 4
  store i32 %x, ptr %p, align 4
  store i32 0, ptr %q, align 4
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @overlap(ptr %p, i32 %x) {
  %q = getelementptr i8, ptr %p, i64 3
  store i32 %x, ptr %p, align 4
  store i8 0, ptr %q, align 1
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @other_type(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p, align 4, !tbaa !3
  store float 0.0, ptr %q, align 4, !tbaa !4
  %r = load i32, ptr %p, align 4, !tbaa !3
  ret i32 %r
}

define void @overwritten(ptr %p) {
  store i32 1, ptr %p, align 4
  store i32 2, ptr %p, align 4
  ret void
}

define void @volatile_stays(ptr %p) {
  store volatile i32 1, ptr %p, align 4
  store i32 2, ptr %p, align 4
  ret void
}

define void @merge(ptr %p, i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %p, align 4
  br label %join
no:
  store i32 2, ptr %p, align 4
  br label %join
join:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

@table = constant [8 x i8] c"\02\03\05\07\0B\0D\11\13"

define i1 @test_of_table(i64 %i) {
  %p = getelementptr inbounds i8, ptr @table, i64 %i
  %v = load i8, ptr %p
  %r = icmp eq i8 %v, 7
  ret i1 %r
}

define i1 @range_of_table(i64 %i) {
  %p = getelementptr inbounds i8, ptr @table, i64 %i
  %v = load i8, ptr %p
  %r = icmp ult i8 %v, 11
  ret i1 %r
}

define void @unread_allocation(i32 %x) {
  %a = alloca [2 x i32]
  %p = getelementptr i8, ptr %a, i64 4
  store i32 %x, ptr %p
  ret void
}

declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"

define void @free_before_test(ptr %p) minsize {
entry:
  %null = icmp eq ptr %p, null
  br i1 %null, label %done, label %release
release:
  call void @free(ptr %p)
  br label %done
done:
  ret void
}
