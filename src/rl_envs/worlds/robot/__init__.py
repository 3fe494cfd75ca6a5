"""The robot that avoids walls by infrared and sonar."""
