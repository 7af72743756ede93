@label = global ptr blockaddress(@address_taken, %taken)
@orphan = global ptr blockaddress(@address_taken, %0)

declare void @effect(i32)

define void @address_taken() {
entry:
  br label %taken
taken:
  ret void
0:
  ret void
}

define i32 @may_divide_by_zero(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %then, label %join
then:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %then ], [ 0, %entry ]
  ret i32 %r
}

define i32 @may_be_null(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %v, %then ], [ 0, %entry ]
  ret i32 %r
}

define i32 @phi_tells_the_ways_apart(i8 %k) {
entry:
  switch i8 %k, label %join [ i8 0, label %empty
                              i8 1, label %out ]
empty:
  br label %join
join:
  %r = phi i32 [ 1, %empty ], [ 0, %entry ]
  ret i32 %r
out:
  ret i32 2
}

define void @call_may_not_return(i1 %c) {
entry:
  br i1 %c, label %fail, label %go
fail:
  call void @effect(i32 0)
  unreachable
go:
  ret void
}

declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.loop()

define void @token_comes_first() convergent {
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %next
next:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  ret void
}
