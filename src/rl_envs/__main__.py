from rl_envs.cli.app import main

main()
