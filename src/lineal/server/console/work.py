"""What the console shows of damage, plans and runs."""

from fastapi import APIRouter

router = APIRouter(prefix="/api/console", tags=["console"])
