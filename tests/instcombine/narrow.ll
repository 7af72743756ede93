; Each function is named after the fold that it fires, or that it must not.

target datalayout = "n8:16:32:64"

declare void @use(i32)
declare void @use8(i8)

define i32 @operate-before-extending(i8 %x) {
  %a = zext i8 %x to i32
  %r = and i32 %a, 8
  ret i32 %r
}

define i8 @truncate-before-operating(i32 %x) {
  %a = add i32 %x, 300
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i64 @extend-lossless-trunc(i32 %x) {
  %a = ashr i32 %x, 24
  call void @use(i32 %a)
  %t = trunc i32 %a to i8
  call void @use8(i8 %t)
  %r = sext i8 %t to i64
  ret i64 %r
}

define i8 @evaluate-narrow(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = sext i8 %y to i32
  %m = mul i32 %a, %b
  %r = trunc i32 %m to i8
  ret i8 %r
}

define i32 @evaluate-wide(i32 %x, i32 %y) {
  %a = trunc i32 %x to i8
  %b = trunc i32 %y to i8
  %m = mul i8 %a, %b
  %r = zext i8 %m to i32
  ret i32 %r
}
