# Run on each host, with its own --machine_rank and the first host's address. num_processes counts all hosts' GPUs.
# accelerate launch --config_file configs/accelerate/hosts.yaml --machine_rank 0 --main_process_ip HOST scripts/finetune.py --lang am
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2
main_process_port: 29500
rdzv_backend: static
same_network: true
