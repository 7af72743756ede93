; The program around the code under test. It plays the tape that `tape.rs` describes.
;
; The compiler under test compiles this too, so it is as plain as can be, and never optimized.
; Addresses are integers and pointers are typed, which every release of LLVM reads alike.

@passwalk_stack = global [67108864 x i8] zeroinitializer, align 4096
@passwalk_heap = internal global i64 $HEAP

; Each target has these in assembly.
@passwalk_gate = external global i8
declare i64 @passwalk_system_call(i64, i64, i64, i64, i64, i64, i64)
declare void @passwalk_call()
declare void @passwalk_abandon()
declare void @passwalk_scramble()

; A seccomp filter: allow the target's own `exit_group`, and kill for any other call.
@passwalk_filter = internal constant [6 x { i16, i8, i8, i32 }] [
  { i16, i8, i8, i32 } { i16 32, i8 0, i8 0, i32 4 },
  { i16, i8, i8, i32 } { i16 21, i8 0, i8 3, i32 $AUDIT_ARCHITECTURE },
  { i16, i8, i8, i32 } { i16 32, i8 0, i8 0, i32 0 },
  { i16, i8, i8, i32 } { i16 21, i8 0, i8 1, i32 $EXIT_GROUP },
  { i16, i8, i8, i32 } { i16 6, i8 0, i8 0, i32 2147418112 },
  { i16, i8, i8, i32 } { i16 6, i8 0, i8 0, i32 -2147483648 }]
@passwalk_filters = internal constant { i16, [6 x { i16, i8, i8, i32 }]* } { i16 6, [6 x { i16, i8, i8, i32 }]* @passwalk_filter }
; The most processor time that a run may take, whatever its tape allows.
@passwalk_seconds = internal constant [2 x i64] [i64 20, i64 21]
@passwalk_nothing = internal constant [2 x i64] zeroinitializer

define internal i64 @passwalk_load(i64 %address, i64 %offset) #0 {
  %sum = add i64 %address, %offset
  %pointer = inttoptr i64 %sum to i64*
  %word = load i64, i64* %pointer
  ret i64 %word
}

define internal void @passwalk_store(i64 %address, i64 %word) #0 {
  %pointer = inttoptr i64 %address to i64*
  store i64 %word, i64* %pointer
  ret void
}

define void @passwalk_main(i64 %first_stack) #0 {
entry:
  %path = call i64 @passwalk_load(i64 %first_stack, i64 16)
  %file = call i64 @passwalk_system_call(i64 -100, i64 %path, i64 2, i64 0, i64 0, i64 0, i64 $OPENAT)
  %tape = call i64 @passwalk_system_call(i64 $TAPE, i64 134217728, i64 3, i64 17, i64 %file, i64 0, i64 $MMAP)
  %inputs = call i64 @passwalk_system_call(i64 $INPUT_START, i64 $MAPPED_SIZE, i64 3, i64 16434, i64 -1, i64 0, i64 $MMAP)
  %seconds = ptrtoint [2 x i64]* @passwalk_seconds to i64
  %limited = call i64 @passwalk_system_call(i64 0, i64 0, i64 %seconds, i64 0, i64 0, i64 0, i64 $PRLIMIT)
  %timed = call i64 @passwalk_system_call(i64 1, i64 $TIMER, i64 0, i64 0, i64 0, i64 0, i64 $SETITIMER)
  ; A crash is a result here, and must leave no core file.
  %nothing = ptrtoint [2 x i64]* @passwalk_nothing to i64
  %no_core = call i64 @passwalk_system_call(i64 0, i64 4, i64 %nothing, i64 0, i64 0, i64 0, i64 $PRLIMIT)
  %no_dump = call i64 @passwalk_system_call(i64 4, i64 0, i64 0, i64 0, i64 0, i64 0, i64 $PRCTL)
  %has_tape = icmp eq i64 %tape, $TAPE
  %has_inputs = icmp eq i64 %inputs, $INPUT_START
  %is_limited = icmp eq i64 %limited, 0
  %is_mapped = and i1 %has_tape, %has_inputs
  %is_ready = and i1 %is_mapped, %is_limited
  br i1 %is_ready, label %filter, label %exit
filter:
  %no_new_privileges = call i64 @passwalk_system_call(i64 38, i64 1, i64 0, i64 0, i64 0, i64 0, i64 $PRCTL)
  %filters = ptrtoint { i16, [6 x { i16, i8, i8, i32 }]* }* @passwalk_filters to i64
  %filtered = call i64 @passwalk_system_call(i64 22, i64 2, i64 %filters, i64 0, i64 0, i64 0, i64 $PRCTL)
  %is_filtered = icmp eq i64 %filtered, 0
  br i1 %is_filtered, label %play, label %unfiltered
unfiltered:
  ; The system's own code lies above us. Only an emulator keeps all that below 4 GiB.
  %safe = call i64 @passwalk_load(i64 $IS_SAFE_UNFILTERED, i64 0)
  %is_safe = icmp ne i64 %safe, 0
  %is_emulated = icmp ult i64 %first_stack, 4294967296
  %can_unmap = and i1 %is_safe, %is_emulated
  br i1 %can_unmap, label %unmap_system, label %exit
unmap_system:
  %above = call i64 @passwalk_system_call(i64 2013265920, i64 2281701376, i64 0, i64 0, i64 0, i64 0, i64 $MUNMAP)
  %is_above_gone = icmp eq i64 %above, 0
  br i1 %is_above_gone, label %unmap_gate, label %exit
unmap_gate:
  ; The system call instruction ends its page, so this call returns through the next page.
  %gate = ptrtoint i8* @passwalk_gate to i64
  %page = and i64 %gate, -4096
  %own = call i64 @passwalk_system_call(i64 %page, i64 4096, i64 0, i64 0, i64 0, i64 0, i64 $MUNMAP)
  %is_gate_gone = icmp eq i64 %own, 0
  br i1 %is_gate_gone, label %play, label %exit
play:
  call void @passwalk_store(i64 $STAGE, i64 $STARTED)
  call void @passwalk_play(i64 0)
  call void @passwalk_store(i64 $STAGE, i64 $FINISHED)
  br label %exit
exit:
  ; Where the gate is gone, this is a crash, which ends the program just as well.
  %never = call i64 @passwalk_system_call(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 $EXIT_GROUP)
  ret void
}

; %callee is the number of the stand-in that has been called, or 0 outside the function under test.
define internal void @passwalk_play(i64 %callee) #0 {
entry:
  br label %next
next:
  %here = call i64 @passwalk_load(i64 $CURSOR, i64 0)
  %following = add i64 %here, 48
  call void @passwalk_store(i64 $CURSOR, i64 %following)
  %opcode = call i64 @passwalk_load(i64 %here, i64 0)
  %a = call i64 @passwalk_load(i64 %here, i64 8)
  %b = call i64 @passwalk_load(i64 %here, i64 16)
  %c = call i64 @passwalk_load(i64 %here, i64 24)
  switch i64 %opcode, label %leave [ i64 0, label %copy  i64 1, label %call  i64 2, label %expect ]
copy:
  %d = call i64 @passwalk_load(i64 %here, i64 32)
  %length = call i64 @passwalk_load(i64 %here, i64 40)
  %to_base = call i64 @passwalk_load(i64 %a, i64 0)
  %from_base = call i64 @passwalk_load(i64 %c, i64 0)
  %to = add i64 %to_base, %b
  %from = add i64 %from_base, %d
  call void @passwalk_move(i64 %to, i64 %from, i64 1, i64 %length)
  br label %next
call:
  call void @passwalk_store(i64 $TARGET_ADDRESS, i64 %b)
  %caller = inttoptr i64 %a to void ()*
  call void %caller()
  br label %next
expect:
  call void @passwalk_store(i64 %a, i64 %callee)
  %is_expected = icmp eq i64 %callee, %b
  br i1 %is_expected, label %next, label %skip
skip:
  %end_of_case = add i64 %here, %c
  call void @passwalk_store(i64 $CURSOR, i64 %end_of_case)
  %has_returned = icmp eq i64 %callee, 0
  br i1 %has_returned, label %next, label %abandon
abandon:
  call void @passwalk_abandon()
  br label %leave
leave:
  call void @passwalk_scramble()
  ret void
}

define void @passwalk_missing() #0 {
  call void @passwalk_play(i64 $MISSING_CALLEE)
  ret void
}

; Copies bytes, and goes on by %stride after each.
define internal void @passwalk_move(i64 %to, i64 %from, i64 %stride, i64 %length) #0 {
entry:
  br label %test
test:
  %left = phi i64 [ %length, %entry ], [ %fewer, %byte ]
  %offset = phi i64 [ 0, %entry ], [ %further, %byte ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %byte
byte:
  %source = add i64 %from, %offset
  %destination = add i64 %to, %offset
  %source_pointer = inttoptr i64 %source to i8*
  %destination_pointer = inttoptr i64 %destination to i8*
  %value = load i8, i8* %source_pointer
  store i8 %value, i8* %destination_pointer
  %further = add i64 %offset, %stride
  %fewer = sub i64 %left, 1
  br label %test
done:
  ret void
}

; What a code generator may call by itself, and the allocator. A module may have its own.

define weak i64 @memcpy(i64 %to, i64 %from, i64 %length) #0 {
  call void @passwalk_move(i64 %to, i64 %from, i64 1, i64 %length)
  ret i64 %to
}

define weak i64 @memmove(i64 %to, i64 %from, i64 %length) #0 {
entry:
  %is_downwards = icmp ult i64 %to, %from
  br i1 %is_downwards, label %forwards, label %backwards
forwards:
  call void @passwalk_move(i64 %to, i64 %from, i64 1, i64 %length)
  ret i64 %to
backwards:
  %last = sub i64 %length, 1
  %last_to = add i64 %to, %last
  %last_from = add i64 %from, %last
  call void @passwalk_move(i64 %last_to, i64 %last_from, i64 -1, i64 %length)
  ret i64 %to
}

define weak i64 @memset(i64 %to, i8 %byte, i64 %length) #0 {
entry:
  %is_empty = icmp eq i64 %length, 0
  br i1 %is_empty, label %done, label %fill
fill:
  %first = inttoptr i64 %to to i8*
  store i8 %byte, i8* %first
  %second = add i64 %to, 1
  %rest = sub i64 %length, 1
  call void @passwalk_move(i64 %second, i64 %to, i64 1, i64 %rest)
  br label %done
done:
  ret i64 %to
}

define weak i64 @memcmp(i8* %left, i8* %right, i64 %length) #0 {
entry:
  br label %test
test:
  %offset = phi i64 [ 0, %entry ], [ %further, %byte ]
  %is_done = icmp eq i64 %offset, %length
  br i1 %is_done, label %done, label %byte
byte:
  %left_pointer = getelementptr i8, i8* %left, i64 %offset
  %right_pointer = getelementptr i8, i8* %right, i64 %offset
  %left_byte = load i8, i8* %left_pointer
  %right_byte = load i8, i8* %right_pointer
  %left_word = zext i8 %left_byte to i64
  %right_word = zext i8 %right_byte to i64
  %difference = sub i64 %left_word, %right_word
  %further = add i64 %offset, 1
  %is_equal = icmp eq i64 %difference, 0
  br i1 %is_equal, label %test, label %done
done:
  %order = phi i64 [ 0, %test ], [ %difference, %byte ]
  ret i64 %order
}

@bcmp = weak alias i64 (i8*, i8*, i64), i64 (i8*, i8*, i64)* @memcmp

define weak i64 @strlen(i8* %text) #0 {
entry:
  br label %byte
byte:
  %length = phi i64 [ 0, %entry ], [ %longer, %byte ]
  %pointer = getelementptr i8, i8* %text, i64 %length
  %letter = load i8, i8* %pointer
  %longer = add i64 %length, 1
  %is_end = icmp eq i8 %letter, 0
  br i1 %is_end, label %done, label %byte
done:
  ret i64 %length
}

; No memory is used twice, so a block is still zero.
define internal i64 @passwalk_allocate(i64 %size) #0 {
entry:
  %block = load i64, i64* @passwalk_heap
  %room = sub i64 $TAPE, %block
  %fits = icmp ult i64 %size, %room
  br i1 %fits, label %take, label %give_up
take:
  %padded = add i64 %size, 16
  %rounded = and i64 %padded, -16
  %end = add i64 %block, %rounded
  store i64 %end, i64* @passwalk_heap
  ret i64 %block
give_up:
  call void @passwalk_missing()
  ret i64 0
}

define weak i64 @malloc(i64 %size) #0 {
  %block = call i64 @passwalk_allocate(i64 %size)
  ret i64 %block
}

define weak i64 @calloc(i64 %count, i64 %size) #0 {
  %total = call i64 @__muldi3(i64 %count, i64 %size)
  %block = call i64 @passwalk_allocate(i64 %total)
  ret i64 %block
}

define weak void @free(i64 %block) #0 {
  ret void
}

attributes #0 = { noinline nounwind optnone "no-builtins" "no-jump-tables"="true" }
