"""A whole board under the unix port: register-level sensors, pins, a watchdog and a flash with littlefs."""
