; Each function is named after the rule that it fires.

define float @bitcast-to-same(float %x) {
  %r = bitcast float %x to float
  ret float %r
}

define i32 @bitcast-back(i32 %x) {
  %a = bitcast i32 %x to float
  %r = bitcast float %a to i32
  ret i32 %r
}

define i32 @bitcast-bitcast(<2 x i16> %x) {
  %a = bitcast <2 x i16> %x to float
  %r = bitcast float %a to i32
  ret i32 %r
}

define i32 @zext-zext(i4 %x) {
  %a = zext i4 %x to i16
  %r = zext i16 %a to i32
  ret i32 %r
}

define i32 @sext-sext(i4 %x) {
  %a = sext i4 %x to i16
  %r = sext i16 %a to i32
  ret i32 %r
}

define i32 @sext-zext(i4 %x) {
  %a = zext i4 %x to i16
  %r = sext i16 %a to i32
  ret i32 %r
}

define i8 @trunc-trunc(i32 %x) {
  %a = trunc i32 %x to i16
  %r = trunc i16 %a to i8
  ret i8 %r
}

define i8 @trunc-zext-back(i8 %x) {
  %a = zext i8 %x to i32
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i8 @trunc-sext-back(i8 %x) {
  %a = sext i8 %x to i32
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i8 @trunc-zext-wider(i4 %x) {
  %a = zext i4 %x to i16
  %r = trunc i16 %a to i8
  ret i8 %r
}

define i8 @trunc-sext-wider(i4 %x) {
  %a = sext i4 %x to i32
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i8 @trunc-zext-narrower(i16 %x) {
  %a = zext i16 %x to i32
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i8 @trunc-sext-narrower(i16 %x) {
  %a = sext i16 %x to i32
  %r = trunc i32 %a to i8
  ret i8 %r
}

define i32 @sext-trunc-nsw(i32 %x) {
  %a = trunc nsw i32 %x to i8
  %r = sext i8 %a to i32
  ret i32 %r
}

define i8 @sext-trunc-nsw.flags(i8 %x) {
  %a = trunc nsw nuw i8 %x to i4
  %r = sext i4 %a to i8
  ret i8 %r
}

define i32 @zext-trunc-to-mask(i32 %x) {
  %a = trunc i32 %x to i16
  %r = zext i16 %a to i32
  ret i32 %r
}

define i8 @sext-trunc-to-shifts(i8 %x) {
  %a = trunc i8 %x to i4
  %r = sext i4 %a to i8
  ret i8 %r
}

define i8 @sext-trunc-to-shifts.flags(i8 %x) {
  %a = trunc nuw i8 %x to i4
  %r = sext i4 %a to i8
  ret i8 %r
}

define double @fpext-fpext(half %x) {
  %a = fpext half %x to float
  %r = fpext float %a to double
  ret double %r
}

define float @fptrunc-fpext-back(float %x) {
  %a = fpext float %x to double
  %r = fptrunc double %a to float
  ret float %r
}

define i32 @zext-trunc-to-mask.two-uses(i32 %x, ptr %p) {
  %a = trunc nuw i32 %x to i8
  store i8 %a, ptr %p, align 1
  %r = zext i8 %a to i32
  ret i32 %r
}
