rouse_add_program(stress LINK rouse_test_support)
rouse_add_test(sched/stress COMMAND stress 4 1 LABELS sched)
rouse_add_test(sched/stress_without_membarrier COMMAND stress 2 1000 no-membarrier LABELS sched)
