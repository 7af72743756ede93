; Each way of passing a value, in both directions. Every code generator gets these right.

%pair = type { i64, double }
%big = type { [5 x i64] }

@counter = global i32 7
@table = internal constant [4 x i16] [i16 1, i16 -2, i16 3, i16 -4]
@format = private constant [10 x i8] c"%d %f %ld\00"
@outside = external global [4 x i64]

declare signext i8 @narrow(i8 signext, i16 zeroext, i1 zeroext)
declare i64 @many(i64, i64, i64, i64, i64, i64, i64, i64, i8 signext, i32)
declare void @fill(ptr)
declare void @take(ptr byval(%big) align 8)
declare i32 @printf(ptr, ...)
declare void @die(i32) noreturn
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define zeroext i8 @extended(i8 signext %a, i16 zeroext %b, i1 %c, i7 %odd) {
  %wide = sext i7 %odd to i8
  %sum = add i8 %a, %wide
  %r = call signext i8 @narrow(i8 signext %sum, i16 zeroext %b, i1 zeroext %c)
  ret i8 %r
}

define i64 @on_the_stack(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i8 signext %i, i32 %j) {
  %r = call i64 @many(i64 %h, i64 %g, i64 %f, i64 %e, i64 %d, i64 %c, i64 %b, i64 %a, i8 signext %i, i32 %j)
  %s = xor i64 %r, %a
  ret i64 %s
}

define i128 @wide(i128 %a, i128 %b, i200 %c) {
  %low = trunc i200 %c to i128
  %odd = or i128 %b, 1
  %quotient = udiv i128 %a, %odd
  %r = mul i128 %quotient, %low
  ret i128 %r
}

define %pair @aggregate(%pair %p, float %x) {
  %d = extractvalue %pair %p, 1
  %wide = fpext float %x to double
  %sum = fadd double %d, %wide
  %r = insertvalue %pair %p, double %sum, 1
  ret %pair %r
}

define <4 x i32> @vectors(<4 x i32> %a, <3 x i8> %b, <4 x i1> %mask) {
  %spread = shufflevector <3 x i8> %b, <3 x i8> poison, <4 x i32> <i32 2, i32 1, i32 0, i32 0>
  %wide = sext <4 x i8> %spread to <4 x i32>
  %r = select <4 x i1> %mask, <4 x i32> %a, <4 x i32> %wide
  ret <4 x i32> %r
}

define void @copies(ptr sret(%big) %out, ptr byval(%big) align 8 %in) {
  store i64 1, ptr %in
  call void @take(ptr byval(%big) align 8 %in)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 40, i1 false)
  ret void
}

define internal fastcc i64 @globals(i64 %at) {
  %index = and i64 %at, 3
  %entry = getelementptr [4 x i16], ptr @table, i64 0, i64 %index
  %small = load i16, ptr %entry
  %step = sext i16 %small to i32
  %old = load i32, ptr @counter
  %new = add i32 %old, %step
  store i32 %new, ptr @counter
  %slot = getelementptr [4 x i64], ptr @outside, i64 0, i64 %index
  %r = load i64, ptr %slot
  ret i64 %r
}

define void @variadic(i32 %a, double %b, i64 %c) {
  %count = call i32 (ptr, ...) @printf(ptr @format, i32 %a, double %b, i64 %c)
  ret void
}

define i32 @written_by_a_callee(i32 %limit) {
entry:
  %local = alloca i32
  store i32 %limit, ptr %local
  call void @fill(ptr %local)
  %got = load i32, ptr %local
  %is_bad = icmp sgt i32 %got, %limit
  br i1 %is_bad, label %bad, label %good
bad:
  call void @die(i32 %got)
  unreachable
good:
  ret i32 %got
}
