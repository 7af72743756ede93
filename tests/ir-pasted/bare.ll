define dso_local noundef i32 @f(ptr noundef %p, i32 noundef %x) local_unnamed_addr #0 !dbg !10 {
entry:
    #dbg_value(i32 %x, !17, !DIExpression(), !18)
  %v = load i32, ptr %p, align 4, !dbg !19, !tbaa !20
  %w = load i32, ptr @counter, align 4
  %m = mul nsw i32 %x, 8, !dbg !21
  %c = call i32 @helper(i32 noundef %m, i32 %v) #2
  %d = call i32 (ptr, ...) @printf(ptr @.str, i32 %c)
  %r = add i32 %c, %w
  ret i32 %r
}
