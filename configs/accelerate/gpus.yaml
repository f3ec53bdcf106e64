# accelerate launch --config_file configs/accelerate/gpus.yaml --num_processes 4 scripts/finetune.py --lang am
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
