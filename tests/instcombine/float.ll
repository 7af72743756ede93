; Each function is named after the rule that it fires.

define float @fadd-minus-zero(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

define float @fadd-zero(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}

define float @fsub-zero(float %x) {
  %r = fsub float %x, 0.0
  ret float %r
}

define float @fsub-self(float %x) {
  %r = fsub nnan float %x, %x
  ret float %r
}

define float @fmul-one(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}

define float @fmul-zero(float %x) {
  %r = fmul nnan nsz float %x, 0.0
  ret float %r
}

define float @fdiv-one(float %x) {
  %r = fdiv float %x, 1.0
  ret float %r
}

define float @fneg-twice(float %x) {
  %a = fneg float %x
  %r = fneg float %a
  ret float %r
}

define float @fabs-twice(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %r = call float @llvm.fabs.f32(float %a)
  ret float %r
}

define float @fsub-to-fneg(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @fmul-minus-one(float %x) {
  %r = fmul float %x, -1.0
  ret float %r
}

define float @fsub-constant(float %x) {
  %r = fsub float %x, 2.5
  ret float %r
}

define float @fadd-negation(float %x, float %y) {
  %a = fneg float %y
  %r = fadd float %x, %a
  ret float %r
}

define float @fsub-negation(float %x, float %y) {
  %a = fneg float %y
  %r = fsub float %x, %a
  ret float %r
}

define float @fmul-negations(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fmul float %a, %b
  ret float %r
}

define float @fdiv-negations(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fdiv float %a, %b
  ret float %r
}

define float @fabs-negation(float %x) {
  %a = fneg float %x
  %r = call float @llvm.fabs.f32(float %a)
  ret float %r
}

define i1 @fcmp-false(float %x, float %y) {
  %r = fcmp false float %x, %y
  ret i1 %r
}

define i1 @fcmp-true(float %x, float %y) {
  %r = fcmp true float %x, %y
  ret i1 %r
}

define i1 @fcmp-equals-self(float %x) {
  %r = fcmp oeq float %x, %x
  ret i1 %r
}

define i1 @fcmp-differs-from-self(float %x) {
  %r = fcmp une float %x, %x
  ret i1 %r
}

define i1 @fcmp-negations(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fcmp ogt float %a, %b
  ret i1 %r
}

declare float @llvm.fabs.f32(float)
