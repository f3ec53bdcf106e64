from fnd_transformers.cli import main

main()
