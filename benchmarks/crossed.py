"""False admissions and coverage under crossed clusters: python -m benchmarks.crossed"""

from simulations.crossed import rates

if __name__ == "__main__":
    print("| errors run by | admitted | κ covered |\n|---|---|---|")
    for erring in ("session", "question_id", "both"):
        print(f"| {erring} |", " | ".join(f"{share:.1%}" for share in rates(erring, 400)), "|", flush=True)
