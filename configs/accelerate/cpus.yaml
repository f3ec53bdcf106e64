# accelerate launch --config_file configs/accelerate/cpus.yaml scripts/finetune.py --lang am
# MULTI_CPU would start one process, or need MPI. MULTI_GPU starts a real group, which uses gloo where there is no GPU.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
