; What LLVM 23 writes and no release before it reads.
target datalayout = "e-po5:32:32-pz1(global):64:64-ve"

module asm(target_features: "+sse2", target_cpu: "x86-64")
    "nop"
    "nop"

@text = constant [2 x b8] c"ab"
@named = external addrspace("global") global i8

define void @floats(ptr %p) #0 {
  store float 1.000000e-01, ptr %p, align 4
  store float f0x3F9E064B, ptr %p, align 4
  store double f0x3FD5555555555555, ptr %p, align 8
  store half 9.997550e-02, ptr %p, align 2
  store bfloat -inf, ptr %p, align 2
  store x86_fp80 1.000000e+00, ptr %p, align 16
  store x86_fp80 f0x3FFF8000000000000001, ptr %p, align 16
  store fp128 1.000000e+4000, ptr %p, align 16
  store ppc_fp128 f0xBC5999999999999A3FB999999999999A, ptr %p, align 16
  store <4 x float> <float +inf, float -qnan, float +nan(0x1F), float +snan(0x1)>, ptr %p, align 16
  store <2 x double> splat (double +qnan), ptr %p, align 16
  store <2 x ptr> splat (ptr null), ptr %p, align 16
  ret void
}

define b64 @bytes(ptr %p, i1 %c, <2 x ptr> %both) {
  %v = load b8, ptr %p, align 1
  %i = bitcast b8 %v to i8
  %whole = bitcast <2 x ptr> %both to b128
  %raw = bitcast ptr %p to b64
  store <2 x b8> <b8 1, b8 -56>, ptr %p, align 2
  store b1 -1, ptr %p, align 1
  %r = select i1 %c, b64 %raw, b64 bitcast (ptr @text to b64)
  ret b64 %r
}

define float @flags(ptr %p, i32 %x, <2 x i32> %v) {
  %a = atomicrmw volatile elementwise add ptr %p, <2 x i32> %v monotonic, align 8
  %b = sitofp nsz i32 %x to float
  %c = uitofp fast nneg i32 %x to float
  %d = atomicrmw fmaximumnum ptr %p, float %b monotonic, align 4
  %e = atomicrmw fminimumnum ptr %p, float %c monotonic, align 4
  ret float %e
}

attributes #0 = { noipa nooutline denormal_fpenv(preservesign|ieee, float: dynamic) }
