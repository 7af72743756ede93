; proved: adding minus zero
define float @src(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}
define float @tgt(float %x) {
  ret float %x
}

; refuted: adding zero
define float @src(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @tgt(float %x) {
  ret float %x
}

; proved: adding zero without signed zeros
define float @src(float noundef %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}
define float @tgt(float noundef %x) {
  ret float %x
}

; refuted: a sum may change a NaN
define float @src(float noundef %x) {
  ret float %x
}
define float @tgt(float noundef %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

; proved: a difference becomes a negation
define float @src(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}
define float @tgt(float %x) {
  %r = fneg float %x
  ret float %r
}

; refuted: a negation keeps a NaN's payload
define float @src(float %x) {
  %r = fneg float %x
  ret float %r
}
define float @tgt(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

; plain: a product commutes
define double @src(double %x, double %y) {
  %r = fmul nnan double %x, %y
  ret double %r
}
define double @tgt(double %x, double %y) {
  %r = fmul double %y, %x
  ret double %r
}

; proved: no NaNs
define i1 @src(double nofpclass(nan) %x) {
  %r = fcmp ord double %x, 0.0
  ret i1 %r
}
define i1 @tgt(double nofpclass(nan) %x) {
  ret i1 true
}

; refuted: a new ninf
define float @src(float %x) {
  %r = fneg float %x
  ret float %r
}
define float @tgt(float %x) {
  %r = fneg ninf float %x
  ret float %r
}

; unknown: a new licence to reassociate
define float @src(float %x) {
  %r = fadd float %x, 1.0
  ret float %r
}
define float @tgt(float %x) {
  %r = fadd reassoc float %x, 1.0
  ret float %r
}

; proved: a round trip through float
define i8 @src(i8 %x) {
  %f = sitofp i8 %x to float
  %r = fptosi float %f to i8
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}
