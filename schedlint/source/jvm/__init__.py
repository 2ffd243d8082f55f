"""The front ends for Java and Kotlin, which share packages, libraries and configuration files."""
