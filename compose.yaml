services:
  monitor:
    build: .
    image: systemic-monitor
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes:
      - ./config:/config:ro # config.toml, and any price files it names
      - state:/state
    env_file:
      - path: .env # the variables that the *_env settings name
        required: false
    # To reach /healthz and /metrics from the host, also set listen = "0.0.0.0" under [service].
    # ports: ["127.0.0.1:9470:9470"]
    logging:
      driver: local # rotates, so a year of logs cannot fill the disk

volumes:
  state:
