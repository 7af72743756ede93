define linkonce_odr dso_local noundef i32 @shapes::Box::area(int) const(ptr noundef nonnull align 4 dereferenceable(8) %this, i32 noundef %scale) #0 comdat align 2 !dbg !10 {
entry:
  %slot = alloca %"struct.shapes::Box", align 4
  call void @llvm.dbg.value(metadata i32 %scale, metadata !17, metadata !DIExpression()), !dbg !18
  %height = getelementptr inbounds nuw %"struct.shapes::Box", ptr %this, i32 0, i32 1, !dbg !19
  %0 = load i32, ptr %height, align 4, !dbg !19
  %1 = load i32, ptr @shapes::margin, align 4
  %twice = mul nsw i32 %0, 2
  %call = call noundef i32 @int std::max<int>(int, int)(i32 noundef %twice, i32 noundef %1), !dbg !20
  ret i32 %call
}

declare void @llvm.dbg.value(metadata, metadata, metadata) #1

attributes #0 = { mustprogress nounwind }
