define i8 @"</script><b>"(i8 %"<i>&amp;\22\5Cn", i1 %c) {
"<!--<script>":
  %a = mul i8 %"<i>&amp;\22\5Cn", 4
  br i1 %c, label %"}\5C", label %end
"}\5C":
  %b = udiv i8 %a, 2
  call void asm "</script><img src=x>", ""()
  br label %end
end:
  %r = phi i8 [ %a, %"<!--<script>" ], [ %b, %"}\5C" ]
  ret i8 %r
}
